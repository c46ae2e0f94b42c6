// Results as text, in 100 columns. Only commands, cases and drivers' logs may be longer.
#pragma once

#include <string>

#include "ulpscope/compare/report/counts.h"
#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Findings, failures and timings, then each device's accuracy and verdicts, then `news` and the
// summary.
std::string run_text(const Run& run, const std::string& news = "");

}  // namespace ulpscope
