// The CPU's rows of a benchmark.
#pragma once

#include <pthreadpool.h>

#include <vector>

#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/run/result.h"

namespace ulpscope {

DeviceRecord host_record(pthreadpool_t pool);

// Times the reference on f32 operands and, for a product, Eigen's f32 product, which is judged too.
std::vector<Result> bench_host(const Case& test, pthreadpool_t pool);

}  // namespace ulpscope
