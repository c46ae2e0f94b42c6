// The few cases that a generated kernel gets. Its time goes into compiling, and its faults into
// control flow, so they are small and exact.
#pragma once

#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/case.h"

namespace ulpscope {

// All forms of an operation get the same sizes, so that a reduced one meets the case that failed.
std::vector<Case> form_cases(const Contract& contract, uint64_t seed);

}  // namespace ulpscope
