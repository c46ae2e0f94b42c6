// Naming the fault behind wrong values: each known fault predicts values, and one that predicts a
// spread of the wrong ones is the answer.
#pragma once

#include <span>
#include <string>

#include "ulpscope/compare/bound.h"

namespace ulpscope {

// Empty if no known fault fits. `bound` is null unless the problem rounds.
std::string find_cause(const Problem& problem, const Bound* bound, const Tensor& got,
                       std::span<const size_t> wrong);

}  // namespace ulpscope
