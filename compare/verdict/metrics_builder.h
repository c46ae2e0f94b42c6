// Gathers Metrics piece by piece.
#pragma once

#include <array>
#include <span>

#include "ulpscope/compare/verdict/metrics.h"

namespace ulpscope {

class MetricsBuilder {
 public:
  explicit MetricsBuilder(Type type) : type_(type) {}

  // Adds at most kRun elements, leaves their absolute ULP errors in `ulps`, and returns the
  // largest.
  double add(std::span<const double> got, std::span<const double> expected, double* ulps);
  void add_equal(uint64_t count);
  // Keeps an element that is added out of the percentiles and the histogram.
  void set_aside(double got, double expected);
  void merge(const MetricsBuilder& other);
  [[nodiscard]] Metrics finish() const;

  // Eight bins an octave from 2^-40 to 2^40, after one for zero.
  struct Tally {
    double max = 0, sum = 0, squares = 0;
    std::array<uint64_t, 2 + 80 * 8> bins = {};
  };

 private:
  Type type_;
  uint64_t count_ = 0;
  Tally ulp_, relative_;
};

}  // namespace ulpscope
