// A suite's cases with batches and heads.
#pragma once

#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/problem/random.h"

namespace ulpscope {

// Stacks of the `plain` cases, which are admitted, so that every path meets some. They have
// whatever repeats and strides the contract takes, and a few are past 65,535 matrices. None if it
// takes no stack.
std::vector<Case> stacked_cases(Suite suite, const Contract& contract, std::span<const Case> plain,
                                Random random);

}  // namespace ulpscope
