// Finding the cause of a product's wrong outputs. Each known fault predicts sums, and the first
// that predicts a spread of the wrong outputs is the cause.
#pragma once

#include <algorithm>
#include <functional>

#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/compare/verdict/finding.h"

namespace ulpscope {

struct Witness {
  Terms terms;
  size_t row, col;
  double got, output;        // What it is, and what it should be.
  double got_sum, expected;  // The same, before any activation.
  double tolerance = 0;

  [[nodiscard]] double addend() const { return terms.addend(); }
  [[nodiscard]] double sum() const { return expected - addend(); }
};

using Prediction = std::function<double(const Witness&)>;

struct KnownFault {
  Cause cause;
  bool applies;
  Prediction predicts = {};  // Without one, it is enough that it applies.
};

// The result if each factor had been changed first.
template <class ChangeA = std::identity, class ChangeB = std::identity>
double sum_of(const Terms& terms, ChangeA change_a = {}, ChangeB change_b = {}) {
  double sum = 0;
  for (size_t t = 0; t < terms.size(); ++t) sum += change_a(terms.a[t]) * change_b(terms.b[t]);
  return terms.alpha * sum + terms.addend();
}

struct Inquiry {
  Inquiry(const Problem& solved, const Bound* own_bound, const Tensor& result,
          std::span<const size_t> wrong);

  template <class Test>
  [[nodiscard]] bool all(Test test) const {
    return std::ranges::all_of(witnesses, test);
  }
  // Predictions go through the product's activation, or through the one that is given.
  [[nodiscard]] Cause first_of(std::initializer_list<KnownFault> faults) const {
    return first_of(faults, product.activation);
  }
  [[nodiscard]] Cause first_of(std::initializer_list<KnownFault> faults,
                               const Activation& activation) const;
  // That a prediction which is merely of the right size passes. Equal errors count once.
  [[nodiscard]] double chance_of_a_fit() const;

  const Problem& problem;
  const Bound* bound;
  MatrixView got;
  int output_bits;
  Product product;
  std::vector<Witness> witnesses;
  bool dense = false;       // Whether outputs have several terms, and so can tell faults apart.
  bool several = false;     // Whether there are enough witnesses to fit a number to.
  bool is_clamped = false;  // Whether all are at a corner, where any fault might have put them.
};

// An activation that is missing, another, or misplaced; and a matrix of a stack in another's place.
Cause activation_fault(const Inquiry& inquiry);
Cause stack_fault(const Inquiry& inquiry);
// Codes or scales that are misread, and the arithmetic that is particular to 8 bits.
Cause quantised_fault(const Inquiry& inquiry);

}  // namespace ulpscope
