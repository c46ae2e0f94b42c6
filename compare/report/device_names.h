// What reports call a run's devices. Each takes the name that results have as their `device`.
#pragma once

#include <string>
#include <string_view>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Such as "PoCL 7.1". Empty for what has no driver.
std::string driver_of(const DeviceRecord& device);

// "DEVICE (DRIVER)"
std::string full_name(const Run& run, std::string_view device);

// The driver alone, unless another of the run's devices has it too.
std::string short_name(const Run& run, std::string_view device);

// As its own machine knows it, without the driver that a merge may have added.
std::string own_name(const Run& run, std::string_view device);

}  // namespace ulpscope
