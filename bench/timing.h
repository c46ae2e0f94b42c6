// From repeated measurements to a Timing.
#pragma once

#include <vector>

#include "ulpscope/compare/report/result.h"
#include "ulpscope/compare/suite/data.h"

namespace ulpscope {

double median(std::vector<double> values);

// Counts two operations a multiply-add, and each operand's bytes once (twice for a C that is read).
Timing summarise(const std::vector<double>& seconds, const Recipe& recipe,
                 const DeviceRecord& device);

}  // namespace ulpscope
