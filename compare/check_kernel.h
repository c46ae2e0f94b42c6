// Checking an OpenCL kernel from C++, as `ulpscope run` does. Link ulpscope::ulpscope, and put
// ulpscope-worker beside your program or on PATH.
#pragma once

#include <pthreadpool.h>

#include <cstdint>
#include <string>
#include <vector>

#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/compare/run/result.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {

struct KernelCheckOptions {
  std::vector<std::string> devices = {};  // As `--device` takes them. All by default.
  Suite suite = Suite::quick;
  std::vector<std::string> cases = {};  // If there are any, they replace the suite.
  uint64_t seed = 1;
  pthreadpool_t pool = nullptr;  // For the reference. Null runs it on each device's own thread.
  bool progress = false;         // Shown on standard error.
};

// Runs a kernel file or a built-in kernel, and diagnoses what fails. A crash or a hang is a result.
// Throws an Error for a mistake in the kernel file or the options, or if there is no device.
Run check_kernel(const std::string& kernel, const KernelCheckOptions& options = {});

}  // namespace ulpscope
