// Single outputs, and the errors that legal forms make in them. Errors are shares of S.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/cut_inputs.h"
#include "ulpscope/compare/verdict/emulation.h"

namespace ulpscope {

using Sample = std::vector<SampledOutput>;

template <class Range, class Projection = std::identity>
double rms(const Range& values, Projection projection = {}) {
  double squares = 0;
  for (const auto& value : values) squares += std::pow(std::invoke(projection, value), 2);
  return values.empty() ? 0 : std::sqrt(squares / double(values.size()));
}

// The i-th of `count` places, in an order that falls into no row's or tile's rhythm.
inline size_t scattered(size_t i, size_t count) { return i * 2654435761U % count; }

class Sampler {
 public:
  // The arguments outlive this.
  Sampler(const Problem& problem, const Bound& bound, const MatrixView& got, pthreadpool_t pool);

  [[nodiscard]] Terms terms(size_t row, size_t col) const { return parts_of(product_, row, col); }

  // As it was before any activation. Nothing for an output that has nothing to judge.
  [[nodiscard]] std::optional<SampledOutput> at(size_t index) const;
  // Outputs first + i * step for a spread of i below `count`. By default there are fewer where sums
  // are long.
  [[nodiscard]] Sample pick(size_t first, size_t step, size_t count, size_t wanted = 0) const;
  // The outputs whose excess is over `level`, those that are hardest to explain first.
  [[nodiscard]] std::vector<size_t> suspects(double level) const;

  // For each of the first `forms` legal forms, its error in each output.
  [[nodiscard]] std::vector<std::vector<double>> legal_errors(const Sample& sample,
                                                              size_t forms) const;
  // The worst form's error in one output, or that of the first to make `enough`.
  [[nodiscard]] double legal_error(const SampledOutput& output, double enough) const;

  // The RMS of the error that inputs rounded to p bits would cause, times 2^p.
  [[nodiscard]] double input_sensitivity(const Sample& sample) const;
  // The least that it can be.
  [[nodiscard]] double least_sensitivity() const;

 private:
  // Gives `take` each form's error, until it returns false.
  void each_error(const SampledOutput& output,
                  const std::function<bool(size_t, double)>& take) const;

  MatrixView expected_, sums_;
  Product product_;
  const Bound& bound_;
  MatrixView got_;
  pthreadpool_t pool_;
};

}  // namespace ulpscope
