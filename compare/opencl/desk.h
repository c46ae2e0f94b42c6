// Several workers for each device, so that compiling and small cases use every core.
#pragma once

#include "ulpscope/compare/opencl/sessions.h"
#include "ulpscope/compare/run/runner.h"

namespace ulpscope {

// The workers of one thread: one for each device.
class Desk {
 public:
  Desk(const Sessions& devices, Deadlines deadlines);

  // The kernel outlives it.
  std::unique_ptr<Subject> subject(const Kernel& kernel, size_t device);

 private:
  struct Place {
    std::unique_ptr<Session> session;
    size_t kernels = 0;
  };
  std::vector<Place> places_;
};

// `asked`, or for zero one a core, as far as the memory of the host and the devices goes.
size_t job_count(const Sessions& devices, size_t asked);

// As `run_plan`. Where there are several kernels with many small cases, those run first, a kernel
// to each job. The others take turns on each device, with the whole pool and all the memory.
void run_on_devices(const Plan& plan, std::span<const Kernel> kernels, Sessions& devices,
                    Deadlines deadlines, size_t jobs, const RunHooks& hooks, pthreadpool_t pool,
                    std::vector<Result>& results);

}  // namespace ulpscope
