// How far a legal kernel can be from the reference, output by output. docs/verdict.md derives it.
#pragma once

#include <optional>
#include <vector>

#include "ulpscope/compare/problem/problem.h"
#include "ulpscope/compare/verdict/activation_bound.h"
#include "ulpscope/compare/verdict/arithmetic.h"
#include "ulpscope/reference/numbers.h"

namespace ulpscope {

// For a run of outputs in one row.
struct Allowances {
  double scale[kRun];     // S: |alpha| * sum|a * b| + |beta * c| + |bias|.
  double absolute[kRun];  // For underflow and for rounding to the output's type.
  double stored[kRun];    // For that rounding alone, were it to nearest.
  double total[kRun];     // Zero where every order of summation gives the same value.
};

// Of one output.
struct Allowance {
  double scale, absolute, total;
};

// Whether a value that is not within the allowance is legal all the same, because of infinities,
// NaNs or overflow. Only an order of summation that overflows gives one of the last kind.
enum class Excuse { none, granted, if_sums_overflow };

class Bound {
 public:
  // `problem` is a floating-point product, and outlives this.
  Bound(const Problem& problem, const Arithmetic& arithmetic, Type output);

  void fill(size_t row, size_t col, size_t count, Allowances& allowances) const;
  // The body of `fill`, which is compiled for each instruction set.
  inline void fill_run(size_t row, size_t col, size_t count, Allowances& allowances) const;
  [[nodiscard]] Allowance at(size_t row, size_t col) const;

  [[nodiscard]] Excuse excuse(size_t row, size_t col, double got) const;

  // Whether there are subnormal factors that may count as zero as they stand, and the part of an
  // output's absolute allowance that is for this alone.
  [[nodiscard]] bool flushes_inputs() const { return flushes_inputs_; }
  [[nodiscard]] double flushed_inputs(size_t row, size_t col) const;

  // Whether runs of kFp8Terms terms may be summed in f22.
  [[nodiscard]] bool sums_runs_in_f22() const { return runs_in_f22_; }

  // The unit roundoff, and the bound as a share of S.
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] double gamma() const { return gamma_; }
  [[nodiscard]] const Arithmetic& arithmetic() const { return arithmetic_; }
  [[nodiscard]] const ActivationBound& activation() const { return activation_; }
  [[nodiscard]] const Claim& claim() const { return arithmetic_.claim; }

 private:
  // Of the rows of A, or the columns of B.
  struct Lines {
    std::vector<double> sum;
    std::vector<double> span;     // How many quanta its largest value has.
    std::vector<double> slip;     // The most that underflow can change one of its values.
    std::vector<double> quantum;  // Zero if its values may not be taken in exactly.
  };

  // What is added to the sums: beta * C, or the bias.
  struct Addend {
    MatrixView values;  // Its rows repeat, if it has fewer than the output.
    double scalar;
  };

  // Of the row of A, and the first of the columns of B, that a row of the output is made from.
  [[nodiscard]] std::pair<size_t, size_t> lines_of(size_t row) const;
  // Sets each output's sum of the addends' magnitudes, and their quantum, or zero if one may round.
  inline void add_addends(size_t row, size_t col, size_t count, double* sizes,
                          double* quanta) const;
  [[nodiscard]] Excuse excuse_sum(size_t row, size_t col, double got) const;
  [[nodiscard]] double slip(double value, Type type) const;
  [[nodiscard]] Lines describe(const std::vector<Line>& lines, const MatrixView& own,
                               const MatrixView& other) const;
  [[nodiscard]] bool unscaled_sums_overflow(const Line& a, const Line& b) const;

  const Problem& problem_;
  Arithmetic arithmetic_;
  Product product_;
  std::vector<Addend> addends_;
  ActivationBound activation_;
  Format accumulator_, sums_, kept_, output_;
  bool narrows_, output_truncates_, runs_in_f22_, flushes_inputs_ = false;
  double unit_, gamma_, underflow_;
  Lines rows_, cols_;
};

}  // namespace ulpscope
