// The shapes of each suite.
#pragma once

#include <vector>

#include "ulpscope/base/operation.h"

namespace ulpscope {

enum class Suite { quick, full, models };
Names names_of(Suite);

std::vector<Sizes> suite_shapes(Suite suite, Op op);

// More shapes for a product, which between them leave every remainder after whole tiles. Only a
// kernel with `constant_groups` gets all those of m and n: for another, a driver may compile each
// pair anew.
std::vector<Sizes> remainder_shapes(bool constant_groups);

}  // namespace ulpscope
