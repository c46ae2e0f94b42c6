// Launches that are calls of CLBlast. gpu/clblast/*.toml give their arguments.
#pragma once

#include <vector>

#include "ulpscope/gpu/protocol.h"
#include "ulpscope/gpu/worker/opencl.h"

namespace ulpscope {

cl::Event call_clblast(const Launch& launch, const std::vector<cl::Buffer>& buffers,
                       cl::CommandQueue& queue);

}  // namespace ulpscope
