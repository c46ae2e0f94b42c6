// What an operation tells the covering design, which draws the rest of its suites' shapes.
#pragma once

#include <cstdint>
#include <vector>

#include "ulpscope/base/sizes.h"
#include "ulpscope/compare/problem/case.h"

namespace ulpscope {

// One of an operation's sizes.
struct Axis {
  int64_t largest;  // Its classes of size go up to this power of two.
  int weight;       // Of 16 faults, how many depend on it.
  int64_t extreme;  // The quick suite also goes past this, with the other axes tiny.
};

// A shape too costly for the design to choose, since it is large on several axes at once.
struct Corner {
  Suite suite;  // The full suite has the quick one's too.
  Sizes least;
  bool is_ragged;  // Each size is a little more than its least, and odd.
};

struct Design {
  std::vector<Axis> axes;  // In the order of the operation's sizes. Any that follow stay 1.
  std::vector<Corner> corners;
  double quick_budget, full_budget;  // In the units of `Space::cost`.
  std::vector<Data> data;            // The first shows a wrong sum or index at any size.
};

}  // namespace ulpscope
