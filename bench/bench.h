// Timing kernels that have just been verified, one at a time, with nothing else running.
#pragma once

#include <functional>

#include "ulpscope/compare/run/runner.h"

namespace ulpscope {

// Square products from 64 to 4096, a layer at three batch sizes, and two expands.
std::vector<Case> default_bench_cases(uint64_t seed);

// Verifies the kernel at this shape, on exact data and on the case's own. Only a pass is timed.
Result bench_kernel(Session& session, const Kernel& kernel, const Case& test,
                    const DeviceRecord& device, const ProblemSource& problems, pthreadpool_t pool);

struct BenchOptions {
  // A kernel that takes longer than this skips larger cases. Zero for no limit.
  double patience_seconds = 0;
  std::function<void(size_t done, size_t total)> progress;
};

// Appends the devices, with their peaks, and each result as it is measured.
void bench_plan(const Plan& plan, Sessions& sessions, const BenchOptions& options,
                pthreadpool_t pool, Run& run);

}  // namespace ulpscope
