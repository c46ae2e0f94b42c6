// The error that legal ways of computing one output really make.
#pragma once

#include <span>
#include <vector>

#include "ulpscope/compare/verdict/arithmetic.h"
#include "ulpscope/reference/product.h"

namespace ulpscope {

// What one output is made of.
struct Terms {
  std::vector<double> a, b;
  double alpha = 1, beta = 0, c = 0, bias = 0;

  [[nodiscard]] size_t size() const { return a.size(); }
  [[nodiscard]] double addend() const { return beta * c + bias; }
  [[nodiscard]] double term(size_t t) const { return alpha * a[t] * b[t]; }
};

// Where a row of the output has its factors: the row of A, and the matrix of B. The rows of a stack
// count on from one matrix to the next.
struct Sources {
  size_t a_row, b_matrix;
};
Sources sources_of(const Product& product, size_t row);

Terms terms_of(const Product& product, size_t row, size_t col);
Terms terms_of(const Product& product, size_t row, size_t col, Sources sources);

// The same sum with each quantised value's two parts in terms of their own, the first parts first.
// That is the form that errs most, since the parts' sums cancel only at the end.
Terms parts_of(const Product& product, size_t row, size_t col);

// One way to add up the terms.
struct Form {
  enum class Twist {
    none,
    reversed,
    unfused,
    addend_first,
    alpha_on_a,
    alpha_on_b,
    round_inputs,
    split
  };
  size_t lanes = 1;  // Term t goes into partial sum t % lanes, or if split, into t * lanes / k.
  Twist twist = Twist::none;
};

// The plain loop is first.
std::span<const Form> legal_forms(const Claim& claim);

struct Emulated {
  double value;
  double likely_error;  // What to expect, from the sizes of the values that were rounded.
};

// Computes one output in the claimed arithmetic, but with no tensor core. Exponents are unlimited:
// underflow and overflow are the bound's business.
Emulated emulate(const Terms& terms, const Arithmetic& arithmetic, const Form& form);

// Whether some legal form comes near enough to the largest number for another order to pass it.
bool may_overflow(const Terms& terms, const Claim& claim, const Format& output);

// Kernels in f32 may divide a factor by up to this, in place of shifting the other's codes down.
constexpr double kLargestShift = 4096;

// The same for one output, whose quantised groups may also be summed before they are scaled.
bool may_overflow(const Product& product, size_t row, size_t col, const Claim& claim,
                  const Format& output);

// The most that is likely to be lost if factors below these numbers count as zero.
double flush_allowance(const Terms& terms, double a_normal, double b_normal);

// The most that tensor cores are likely to lose, beyond what rounding to nearest does.
// After each `run` terms, their sum is moved to wider arithmetic.
double truncation_allowance(const Terms& terms, int precision, size_t run = SIZE_MAX);

// What Hopper's tensor cores make of 8-bit floats, if their sums are never moved to f32.
double sum_in_f22(const Terms& terms);

}  // namespace ulpscope
