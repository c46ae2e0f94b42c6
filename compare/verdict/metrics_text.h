// The figures that every report leads with.
#pragma once

#include <array>
#include <string>

#include "ulpscope/compare/verdict/metrics.h"

namespace ulpscope {

// -log2 of a relative error, and at least 0. Infinite where there is no error.
double correct_bits(double relative_error);

// Two significant digits, since a percentile has no more.
std::string error_text(double error);

// A measure of error, at the median and at the 99th percentile.
struct Lead {
  std::string typical, rare;
};

constexpr std::array<std::string_view, 3> kLeadNames = {"ULP", "relative error", "correct bits"};

// In the order of those names.
std::array<Lead, 3> leads(const Distribution& ulp, const Distribution& relative);

}  // namespace ulpscope
