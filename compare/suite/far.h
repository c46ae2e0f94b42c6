// Small cases whose offset or stride carries an index past 32 bits.
#pragma once

#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/problem/random.h"

namespace ulpscope {

// For each offset and stride that the contract takes, past 2^31 and 2^32 of bytes and of elements.
// All are admitted, and have few enough rows to be folded.
std::vector<Case> far_cases(const Contract& contract, Data data, uint64_t seed, Random random);

}  // namespace ulpscope
