// A driver names each parameter's type as it was declared. Only the compiler knows what a typedef
// stands for.
#pragma once

#include <map>
#include <string>

#include "ulpscope/gpu/protocol.h"
#include "ulpscope/gpu/worker/opencl.h"

namespace ulpscope {

// Gives each parameter that is a number or a vector the name of its built-in type. Each typedef
// costs another build of the program.
void resolve_typedefs(const Program& program, const cl::CommandQueue& queue,
                      std::map<std::string, Signature>& signatures);

}  // namespace ulpscope
