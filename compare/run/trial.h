// One kernel, one case, one device: the path that every check takes.
#pragma once

#include <functional>
#include <memory>

#include "ulpscope/compare/report/result.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/gpu/session.h"

namespace ulpscope {

// Asked only if the case will run.
using ProblemSource = std::function<std::shared_ptr<const Problem>(const Recipe&)>;

// Makes the recipe's data, and solves it.
ProblemSource generated_problems(pthreadpool_t pool);

struct Trial {
  Result result;
  // As far as the case got. The session's arena still holds the job's inputs.
  Job job;
  std::shared_ptr<const Problem> problem;
  Tensor got;
};

// Runs the case twice, and judges it. Whatever the kernel or the driver does becomes the result; an
// Error means a mistake in the kernel file.
Trial try_case(Session& session, const Kernel& kernel, const Case& test,
               const ProblemSource& source, pthreadpool_t pool);

Arithmetic arithmetic_of(const Kernel& kernel, const Device& device);

void record_loss(const WorkerLost& lost, Result& result);

DeviceRecord record_of(const Device& device);
KernelRecord record_of(const Kernel& kernel);

}  // namespace ulpscope
