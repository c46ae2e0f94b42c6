// What became of a row's cases, and of a run's, in words.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Such as "FAIL: 290 passed, 3 failed, 7 skipped".
std::string summary_line(const Run& run);

// Such as "290 passed, 3 crashed".
std::string counts_text(const Tally& tally);

// Why cases were not run or not judged: the commonest few reasons, each with its count.
std::vector<std::string> omissions(const Row& row);

// Why the kernel skipped every one of several cases, as it does on another vendor's device. Reports
// give that one line in place of the skips. Empty for any other row.
std::string why_left_out(const Row& row);

}  // namespace ulpscope
