// Putting crafted dot products through a matrix kernel.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

struct Term {
  size_t t;
  double a, b;
};

// A dot product whose other terms are all `background`.
struct Experiment {
  std::vector<Term> terms;
  Term background = {};
};

// Thrown with the result of a case that gave no output.
struct CannotRun {
  Result result;
};

// Runs experiments side by side, along the diagonal of the output.
class Laboratory {
 public:
  Laboratory(Subject& subject, const Case& test, pthreadpool_t pool);

  [[nodiscard]] size_t k() const { return test_.sizes[2]; }

  // The range of powers of two that can be a product of two inputs and a sum. The least can be a
  // result too.
  [[nodiscard]] int top() const { return top_; }
  [[nodiscard]] int least() const { return least_; }

  // factor * 2^exponent as a product, with `factor` on the side of A.
  [[nodiscard]] Term term(size_t t, double factor, int exponent) const;

  // The sum that the kernel makes of each.
  std::vector<double> run(const std::vector<Experiment>& experiments);

 private:
  [[nodiscard]] Operands operands_for(std::span<const Experiment> experiments) const;

  Subject& subject_;
  Case test_;
  pthreadpool_t pool_;
  Recipe recipe_;
  std::pair<int, int> a_range_;
  int top_, least_;
};

}  // namespace ulpscope
