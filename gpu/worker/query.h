// Asking the driver about its devices, programs and errors.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/gpu/protocol.h"
#include "ulpscope/gpu/worker/opencl.h"

namespace ulpscope {

// The devices of every platform. `note` says why there are none, if so.
std::vector<cl::Device> all_devices(std::string& note);

Device describe(const cl::Device& device, size_t number);
Signature describe(const cl::Kernel& kernel, const cl::Device& device);
std::string describe(const cl::Error& error);

}  // namespace ulpscope
