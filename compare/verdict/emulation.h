// The error that legal ways of computing one output really make.
#pragma once

#include <span>
#include <vector>

#include "ulpscope/base/claim.h"
#include "ulpscope/reference/product.h"

namespace ulpscope {

// What one output is made of.
struct Terms {
  std::vector<double> a, b;
  double alpha = 1, beta = 0, c = 0;

  [[nodiscard]] size_t size() const { return a.size(); }
  [[nodiscard]] double term(size_t t) const { return alpha * a[t] * b[t]; }
};

Terms terms_of(const Product& product, size_t row, size_t col);

// One way to add up the terms.
struct Form {
  enum class Twist { none, reversed, unfused, addend_first, alpha_on_a, alpha_on_b, round_inputs };
  size_t lanes = 1;  // Term t goes into partial sum t % lanes.
  Twist twist = Twist::none;
};

// The plain loop is first.
std::span<const Form> legal_forms();

struct Emulated {
  double value;
  double likely_error;  // What to expect, from the sizes of the values that were rounded.
};

// Computes one output in the claimed arithmetic. Exponents are unlimited: underflow and overflow
// are the bound's business.
Emulated emulate(const Terms& terms, const Claim& claim, const Form& form);

}  // namespace ulpscope
