// The codes and scales of a quantised factor. They are made as they are stored, never from floats.
#pragma once

#include "ulpscope/compare/problem/recipe.h"

namespace ulpscope {

// How large the whole numbers of exact data get.
struct Richness {
  size_t code_bits = 0;
  int subscale = 1, scale = 1;
  double span = 0;  // The most that a value's parts add up to.
};

// The richest whose span is at most `wanted`. Codes lose bits only to get below `most`.
Richness richness_within(const Quantisation& form, double wanted, double most);

Tensor quantised_factor(const Recipe& recipe, size_t side, pthreadpool_t pool);

}  // namespace ulpscope
