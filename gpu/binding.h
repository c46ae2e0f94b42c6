// A kernel with one case's values put in: the job to run.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ulpscope/gpu/device.h"
#include "ulpscope/gpu/kernel.h"
#include "ulpscope/gpu/protocol.h"
#include "ulpscope/gpu/session.h"

namespace ulpscope {

// With the macros that this case gives it.
Program program_for(const Kernel& kernel, const Variables& variables);

// Throws an Error with file and line if a launch does not fit the compiled program.
void require_fit(const Kernel& kernel, const Build& build);

// Those whose `when` holds. Throws an Error with file and line if there is none.
std::vector<const LaunchSpec*> admitted_launches(const Kernel& kernel, const Variables& variables);

// Memories are numbered as arguments number them, and an absent bias has one all the same. Throws
// an Error with file and line if an expression has no sensible value or no launch admits the case.
Job make_job(const Kernel& kernel, const Build& build, const Device& device,
             const Variables& variables, float alpha, float beta);

}  // namespace ulpscope
