// Results as text, in 100 columns. Only commands, cases and drivers' logs may be longer.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/result.h"

namespace ulpscope {

// Findings, failures and timings, then a row for each kernel and device, then `news` and the
// verdict.
std::string run_text(const Run& run, const std::string& news = "");

// Every figure of one verdict.
std::string verdict_text(const Verdict& verdict);

std::string findings_text(const std::vector<Finding>& findings);

// Such as "FAIL: 290 passed, 3 failed, 7 skipped".
std::string summary_line(const Run& run);

// Three significant digits.
std::string short_number(double value);

// Fills lines with the words of `text`: the first after `lead`, and the rest indented as far.
std::string wrapped(std::string_view lead, std::string_view text);

// At most `width` characters, with the middle left out if need be.
std::string fitted(std::string_view text, size_t width);

}  // namespace ulpscope
