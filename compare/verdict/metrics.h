// ULP and relative error. They are reported, and never decide: cancellation makes both explode.
#pragma once

#include <cstdint>
#include <vector>

#include "ulpscope/base/type.h"

namespace ulpscope {

// Of absolute values. A NaN or an infinity where none belongs is an infinite error.
struct Distribution {
  double max = 0, mean = 0, rms = 0;
  double p50 = 0, p90 = 0, p99 = 0;  // Rounded up, by at most an eighth.
  bool operator==(const Distribution&) const = default;
};

// Bin 0 of a histogram counts errors of zero, bin 1 those up to half an ULP, each later bin those
// up to twice as large, and the last bin all the rest.
constexpr size_t kHistogramBins = 24;

struct Metrics {
  uint64_t count = 0;
  Distribution ulp, relative;
  std::vector<uint64_t> histogram;  // Of ULP, without the empty bins at its end.
  bool operator==(const Metrics&) const = default;
};

// As the OpenCL conformance suite defines it: signed, fractional, and against the unrounded value.
// A power of two takes the smaller unit below it. An integer type's unit is 1.
double ulp_error(double got, double expected, Type type);

// Relative to |expected|, or to the smallest normal number (1 for integers) if that is larger.
double relative_error(double got, double expected, Type type);

}  // namespace ulpscope
