// CSV, for spreadsheets.
#pragma once

#include <string>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// A row for each result. Text that a spreadsheet would take for a formula starts with an
// apostrophe.
std::string to_csv(const Run& run);

}  // namespace ulpscope
