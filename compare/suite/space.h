// The shapes that a list of conditions admits, and what each costs to check.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ulpscope/base/operation.h"
#include "ulpscope/compare/problem/design.h"

namespace ulpscope {

// The cost of a case of no size.
constexpr double kCaseCost = 2.5e5;

class Space {
 public:
  // Conditions that name more than sizes are left to `nearest_admitted`.
  Space(Op op, std::span<const Axis> axes, std::span<const Expression> conditions);

  [[nodiscard]] std::span<const Axis> axes() const { return axes_; }
  // What the conditions on that axis alone admit, in order, to twice its largest class.
  [[nodiscard]] const std::vector<int64_t>& values(size_t axis) const { return values_[axis]; }
  [[nodiscard]] bool is_empty() const;
  // The least value on each axis that is at least `size`, or else its largest.
  [[nodiscard]] Sizes least(int64_t size = 1) const;
  [[nodiscard]] bool admits(const Sizes& sizes) const;

  // A size beyond an axis's admitted range wraps into it, so that many do not meet at its ends.
  [[nodiscard]] Sizes folded(Sizes sizes) const;

  // Meets the conditions between axes, by making sizes equal or by doubling or halving one.
  [[nodiscard]] std::optional<Sizes> pulled_inside(const Sizes& sizes) const;

  // In multiply-adds of a plain kernel. A whole number, so every machine computes the same.
  [[nodiscard]] double cost(const Sizes& sizes) const;

 private:
  Op op_;
  std::span<const Axis> axes_;
  std::vector<Expression> conditions_;
  std::vector<std::vector<int64_t>> values_;
};

}  // namespace ulpscope
