// What an activation does to the error of a sum, and what an output shows of the sum behind it.
#pragma once

#include <optional>
#include <vector>

#include "ulpscope/base/activation.h"
#include "ulpscope/compare/verdict/arithmetic.h"

namespace ulpscope {

class ActivationBound {
 public:
  ActivationBound(const Activation& activation, const Arithmetic& arithmetic, Type output);

  // How much of a change in this sum is left after a slope.
  [[nodiscard]] double gain(double sum) const { return sum < 0 ? std::abs(activation_.slope) : 1; }

  // Turns a sum's allowed error, its S and its absolute allowance into those of its activation.
  void carry(double sum, double& error, double& scale, double& absolute) const;

  // Whether a value is past a corner, which no error in a sum explains.
  [[nodiscard]] bool is_outside(double got) const { return got < low_.first || got > high_.second; }

  // Whether the sum and the output are both at a corner, so that the output shows nothing of it.
  [[nodiscard]] bool hides(double sum, double got) const {
    return (sum <= activation_.low && got <= low_.second) ||
           (sum >= activation_.high && got >= high_.first);
  }

  // The sum that gives this output, and is nearest to the expected one.
  [[nodiscard]] double nearest_sum(double got, double expected_sum) const;

  // A NaN may be clamped, as by fmax.
  [[nodiscard]] bool may_come_of_nan(double got) const;

  // The sums that give this output, with any infinity or NaN that would too.
  [[nodiscard]] std::vector<double> sums_behind(double got) const;

 private:
  using Range = std::pair<double, double>;

  Activation activation_;
  Range low_, high_;    // What each corner may become, in the kernel and in the output.
  double corner_slip_;  // The most that narrowing a corner changes it.
  double slope_slip_;   // As a share of the slope.
  Format sums_;
  double unit_, underflow_;
};

}  // namespace ulpscope
