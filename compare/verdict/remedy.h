// The claims that would explain a failure.
#pragma once

#include <span>
#include <vector>

#include "ulpscope/compare/verdict/judge.h"

namespace ulpscope {

// A claim with one setting weakened.
struct Weakening {
  Claim claim;
  int bits = 0;  // The precision that the setting brings in, if any.
};

// The mildest come first.
std::vector<Weakening> weakenings(const Claim& claim);

// Judges by each of `tried` in turn, until one does not fail. If all do, the last one's verdict
// names the options that would explain the failure, if any would.
Verdict judge_by_any(const Problem& problem, std::span<const Arithmetic> tried, const Tensor& got,
                     pthreadpool_t pool);

}  // namespace ulpscope
