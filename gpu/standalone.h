// A failure as one C file that needs only OpenCL, which is what a driver's bug tracker asks for.
#pragma once

#include <span>
#include <string>

#include "ulpscope/base/expectation.h"
#include "ulpscope/gpu/protocol.h"

namespace ulpscope {

// The arena holds the job's memories as they are before a run. If no elements are expected, the
// program only builds the kernel.
std::string standalone_program(const Program& program, const Device& device, const Job& job,
                               std::span<const std::byte> arena, const Expectation& expectation);

}  // namespace ulpscope
