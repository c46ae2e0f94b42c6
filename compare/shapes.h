// The shapes of each suite.
#pragma once

#include <vector>

#include "ulpscope/base/operation.h"

namespace ulpscope {

enum class Suite { quick, full, models };
Names names_of(Suite);

std::vector<Sizes> suite_shapes(Suite suite, Op op);

// Sizes from the first few, the rest being 1.
Sizes make_sizes(std::initializer_list<int64_t> leading);

}  // namespace ulpscope
