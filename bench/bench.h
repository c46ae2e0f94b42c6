// Timing kernels that have just been verified, one at a time, with nothing else running.
#pragma once

#include <functional>

#include "ulpscope/compare/run/runner.h"

namespace ulpscope {

// A suite lends only its shapes, since other data would take no other time. Without one, each
// operation has a few of its own.
std::vector<Case> bench_cases(std::optional<Suite> suite, uint64_t seed);

// Verifies the kernel at this shape, on exact data and on the case's own. Only a pass is timed. A
// failure is of the case that failed.
Result bench_kernel(Subject& subject, const Case& test, const DeviceRecord& device,
                    const ProblemSource& problems, pthreadpool_t pool);

struct BenchOptions {
  // A kernel that takes longer than this skips larger cases. Zero for no limit.
  double patience_seconds = 0;
  std::function<void(size_t done, size_t total)> progress;
};

// Appends each result as it is measured. `run` has the devices, with their peaks.
void bench_plan(const Plan& plan, const std::vector<Station>& stations, const BenchOptions& options,
                pthreadpool_t pool, Run& run);

}  // namespace ulpscope
