// Results as text, in 100 columns. Only commands, cases and drivers' logs may be longer.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Findings, failures and timings, then a row for each kernel and device, then `news` and the
// verdict.
std::string run_text(const Run& run, const std::string& news = "");

// Such as "FAIL: 290 passed, 3 failed, 7 skipped".
std::string summary_line(const Run& run);

}  // namespace ulpscope
