// What changed between two runs: of two drivers, two devices or two versions of a kernel.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Of one kernel's cases that passed in both runs.
struct Drift {
  std::string kernel, device;
  size_t compared = 0, changed_bits = 0;
  double error_ratio = 1;  // New RMS error over old, in geometric mean.
  double worst_ratio = 1;  // The furthest from 1.
  std::string worst_case;
};

// Each string names a kernel, a case and what happened.
struct Difference {
  std::vector<std::string> notes;  // Which devices, drivers and kernels differ.
  size_t compared = 0;
  std::vector<std::string> regressions, fixes;
  std::vector<std::string> lost, added;  // Ran in the old run only, or in the new one only.
  std::vector<Drift> drifts;
};

// Devices are paired by name, and one left over on each side with each other.
Difference diff_runs(const Run& older, const Run& newer);

}  // namespace ulpscope
