// Timings as text, and the size from which a device beats the CPU.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// For each kernel and device, a sentence on where it starts to beat the host's fastest row for
// good.
std::vector<std::string> crossovers(const Run& run);

// For each operation, the timings of one case, fastest first. It is the largest of those that the
// most kernels were timed on.
std::vector<std::vector<const Result*>> fields_of(const Run& run);

// A table for each case. Empty if nothing was timed.
std::string timings_text(const Run& run);

}  // namespace ulpscope
