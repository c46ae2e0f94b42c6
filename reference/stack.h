// Many products at once.
#pragma once

#include <array>
#include <vector>

#include "ulpscope/base/sizes.h"

namespace ulpscope {

// The factors and the result each hold their matrices one below another, last axis innermost. Along
// each axis, a factor's matrix serves `repeats` of the result's in a row. With no axes, there is
// one.
struct Stack {
  struct Axis {
    size_t size = 1;                         // The result's.
    std::array<size_t, 2> repeats = {1, 1};  // A's and B's, which divide it.
  };
  std::vector<Axis> axes;

  // Of the result.
  [[nodiscard]] Shape shape() const {
    Shape sizes;
    for (const Axis& axis : axes) sizes.push_back(axis.size);
    return sizes;
  }
  [[nodiscard]] size_t count() const {
    size_t count = 1;
    for (const Axis& axis : axes) count *= axis.size;
    return count;
  }

  // `side` is 0 for A and 1 for B.
  [[nodiscard]] size_t count(size_t side) const {
    size_t count = 1;
    for (const Axis& axis : axes) count *= axis.size / axis.repeats[side];
    return count;
  }

  // Which of that factor's matrices this one of the result is made from.
  [[nodiscard]] size_t source(size_t side, size_t matrix) const {
    size_t found = 0, step = 1;
    for (auto axis = axes.rbegin(); axis != axes.rend(); matrix /= axis->size, ++axis) {
      found += matrix % axis->size / axis->repeats[side] * step;
      step *= axis->size / axis->repeats[side];
    }
    return found;
  }
};

}  // namespace ulpscope
