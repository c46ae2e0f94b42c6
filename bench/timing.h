// From repeated measurements to a Timing.
#pragma once

#include <vector>

#include "ulpscope/compare/problem/recipe.h"
#include "ulpscope/compare/run/result.h"

namespace ulpscope {

double median(std::vector<double> values);

// Counts two operations a multiply-add, and each operand's bytes once (twice for a C that is read).
Timing summarise(const std::vector<double>& seconds, const Recipe& recipe,
                 const DeviceRecord& device);

}  // namespace ulpscope
