// Keeping a suite within its time where each new set of macros costs a build.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/problem/random.h"

namespace ulpscope {

// Keeps a number of builds that between them give each macro, and each pair, as many of its values
// as they can. Other cases move to one of those builds, or are dropped. Returns what was lost, in
// words.
std::string limit_builds(Suite suite, const Contract& contract, Random random,
                         std::vector<Case>& cases);

}  // namespace ulpscope
