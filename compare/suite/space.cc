#include "ulpscope/compare/suite/space.h"

#include <algorithm>
#include <bit>

namespace ulpscope {

Space::Space(Op op, std::span<const Axis> axes, std::span<const Expression> conditions)
    : op_(op), axes_(axes), values_(axes.size()) {
  for (const Expression& condition : conditions) {
    for (Expression& part : condition.conjuncts()) {
      if ((part.slots() >> kMaxSizes).none()) conditions_.push_back(std::move(part));
    }
  }
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    std::vector<const Expression*> own;
    for (const Expression& condition : conditions_) {
      if (condition.slots().reset(axis).none()) own.push_back(&condition);
    }
    std::vector<int64_t>& values = values_[axis];
    Variables at = {};
    // A range that starts late is followed further.
    constexpr int64_t kLatestStart = 1 << 17;
    const auto end = [&] {
      return values.empty() ? kLatestStart : 2 * std::max(axes[axis].largest, values[0]);
    };
    for (at[axis] = 1; at[axis] <= end(); ++at[axis]) {
      if (std::ranges::all_of(own, [&](const Expression* e) { return e->holds(at); })) {
        values.push_back(at[axis]);
      }
    }
  }
}

bool Space::is_empty() const { return std::ranges::any_of(values_, &std::vector<int64_t>::empty); }

Sizes Space::least(int64_t size) const {
  Sizes sizes = make_sizes({});
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    sizes[axis] = *std::lower_bound(values_[axis].begin(), values_[axis].end() - 1, size);
  }
  return sizes;
}

bool Space::admits(const Sizes& sizes) const {
  if (conditions_.empty()) return true;
  const Variables at = variables_of(sizes);
  return std::ranges::all_of(conditions_, [&](const Expression& e) { return e.holds(at); });
}

Sizes Space::folded(Sizes sizes) const {
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const std::vector<int64_t>& values = values_[axis];
    if (values.size() < 2) continue;
    const int64_t low = values.front(), high = values.back(), step = values[1] - low;
    int64_t& size = sizes[axis];
    if (size < low && low > step) size += low - 1;
    if (size > high && high <= axes_[axis].largest) size = low + (size - low) % (high - low + 1);
  }
  return sizes;
}

std::optional<Sizes> Space::pulled_inside(const Sizes& sizes) const {
  if (admits(sizes)) return sizes;
  for (uint32_t group = 1; group < 1U << axes_.size(); ++group) {
    if (const int count = std::popcount(group); count != 2 && count != 3) continue;
    Sizes equal = sizes;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      if ((group >> axis & 1) != 0) equal[axis] = sizes[std::countr_zero(group)];
    }
    if (admits(equal)) return equal;
  }
  for (int bits = 1; bits <= 10; ++bits) {
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      for (const int64_t size : {sizes[axis] >> bits, (sizes[axis] << bits) + sizes[axis]}) {
        Sizes scaled = sizes;
        scaled[axis] = size;
        if (size >= 1 && size <= 2 * axes_[axis].largest && admits(scaled)) return scaled;
      }
    }
  }
  return std::nullopt;
}

double Space::cost(const Sizes& sizes) const {
  // An element is made, staged and inspected, and an output's is judged too.
  constexpr double kInputCost = 8, kOutputCost = 24;
  const Variables at = variables_of(sizes);
  double cost = kCaseCost + work(sizes);
  for (size_t operand = 0; operand < op_->shapes.size(); ++operand) {
    double elements = 1;
    for (const Expression& length : op_->shapes[operand]) elements *= double(length.evaluate(at));
    cost += elements * (operand == output_operand(op_) ? kOutputCost : kInputCost);
  }
  return cost;
}

}  // namespace ulpscope
