// Naming the fault behind wrong values: each known fault predicts values, and one that predicts a
// spread of the wrong ones is the answer.
#pragma once

#include <span>
#include <string>

#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/verdict.h"

namespace ulpscope {

// `subject` ends in its verb, as in "inputs are".
Cause cut_to(std::string_view subject, int bits);

// `bound` is null unless the problem rounds.
Cause find_product_cause(const Problem& problem, const Bound* bound, const Tensor& got,
                         std::span<const size_t> wrong);

Cause find_expand_cause(const Operands& operands, const Tensor& got, std::span<const size_t> wrong);

}  // namespace ulpscope
