// A suite's cases for one kernel: its shapes, crossed with data, scalars, offsets and strides.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/case.h"

namespace ulpscope {

struct SuiteCases {
  std::vector<Case> cases;
  std::string coverage;  // What `requires` kept from being tested, if anything.
};

// A function of its arguments alone. The seed changes the data, and the shapes that are drawn.
SuiteCases suite_cases(Suite suite, const Contract& contract, uint64_t seed);

}  // namespace ulpscope
