// JUnit XML, for CI systems.
#pragma once

#include <string>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// A suite for each kernel and device, and one of each device's findings. Known failures are skips,
// so that only news turns CI red.
std::string to_junit(const Run& run);

}  // namespace ulpscope
