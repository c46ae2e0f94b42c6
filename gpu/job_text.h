// Jobs in words.
#pragma once

#include <string>

#include "ulpscope/gpu/kernel.h"
#include "ulpscope/gpu/protocol.h"

namespace ulpscope {

// Why the driver refused or aborted the job, and which launch.
std::string refusal(const Job& job, const Reply& reply, const std::string& driver_output);

// All that another host program needs to make the same launches.
std::string describe(const Kernel& kernel, const Job& job);

}  // namespace ulpscope
