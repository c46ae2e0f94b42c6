// A kernel file, or CLBlast, on an OpenCL device.
#pragma once

#include "ulpscope/compare/opencl/sessions.h"

namespace ulpscope {

// Both outlive it.
std::unique_ptr<Subject> subject_of(const Kernel& kernel, Session& session);

// Throws an Error if the kernel file has no sensible launch for the case.
void rehearse(const Kernel& kernel, const Case& test);

Outcome outcome_of(const WorkerLost& lost);

}  // namespace ulpscope
