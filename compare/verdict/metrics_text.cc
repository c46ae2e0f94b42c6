#include "ulpscope/compare/verdict/metrics_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

std::string bits_text(double relative_error) {
  return relative_error == 0 ? "all" : fmt::format("{:.1f}", correct_bits(relative_error));
}

}  // namespace

double correct_bits(double relative_error) { return std::max(0.0, -std::log2(relative_error)); }

std::string error_text(double error) {
  std::string scientific = fmt::format("{:.1e}", error);
  const double rounded = parse_number<double>(scientific).value_or(error);
  if (rounded == 0 || (rounded >= 0.01 && rounded < 1e5)) return fmt::format("{}", rounded);
  return scientific;
}

std::array<Lead, 3> leads(const Distribution& ulp, const Distribution& relative) {
  return {{{error_text(ulp.p50), error_text(ulp.p99)},
           {error_text(relative.p50), error_text(relative.p99)},
           {bits_text(relative.p50), bits_text(relative.p99)}}};
}

}  // namespace ulpscope
