// Local memory keeps what the last kernel left there, on most drivers. That is usually finite, and
// so a kernel that multiplies a value that it never set by zero would pass.
#pragma once

#include "ulpscope/gpu/worker/opencl.h"

namespace ulpscope {

class LocalPoison {
 public:
  // Queues a kernel that leaves `word` in at least the first `bytes` of each compute unit's local
  // memory. Does nothing where the driver refuses that kernel.
  void spread(const cl::CommandQueue& queue, size_t bytes, cl_uint word);

 private:
  cl::Kernel kernel_;
  cl::Buffer arrivals_;
  bool is_refused_ = false;
};

}  // namespace ulpscope
