// Joining the runs of several shards and devices.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Throws an Error if a shard is missing or doubled, or if one name stands for two kernels. Devices
// of one name and different drivers are renamed "DEVICE (DRIVER)".
Run merge_runs(std::vector<Run> runs);

}  // namespace ulpscope
