// The batches and heads of a case.
#pragma once

#include <optional>
#include <string>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/case.h"

namespace ulpscope {

// Why the contract does not take the case's stack, its repeats or its strides. Empty if it does.
std::string misfit_of_stack(const Contract& contract, const Case& test);

// The case with the repeat or the stride in `slot` moved, unless that makes no sense. A size grows
// to a multiple of its repeat.
std::optional<Case> with_stack_moved(const Contract& contract, Case test, size_t slot,
                                     int64_t delta);

// Which operand's matrices might share an element, if any.
std::string overlap_in_stack(const Contract& contract, const Case& test);

}  // namespace ulpscope
