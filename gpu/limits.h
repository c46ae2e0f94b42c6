// What a device cannot do, through no fault of the kernel. These make a case a skip.
#pragma once

#include <string>

#include "ulpscope/gpu/binding.h"

namespace ulpscope {

// Why the device cannot run this kernel at all, or nothing.
std::string unsupported(const Kernel& kernel, const Device& device);

// The device's limit that made a build fail, or nothing.
std::string exceeded_limit(const Build& build);

// The device's limit that the job passes, or nothing. `refusal` is the
// driver's answer, once there is one.
std::string exceeded_limit(const Kernel& kernel, const Build& build, const Device& device,
                           const Variables& variables, const Job& job, const Reply& refusal = {});

}  // namespace ulpscope
