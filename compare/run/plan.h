// What a run will do.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ulpscope/compare/report/result.h"
#include "ulpscope/compare/suite/suite.h"
#include "ulpscope/gpu/device.h"

namespace ulpscope {

struct Task {
  size_t kernel;
  Case test;
};

struct Plan {
  std::vector<Kernel> kernels;
  std::vector<KernelRecord> records;
  std::vector<Task> tasks;  // This shard's, in the order of the report.
  std::string fingerprint;  // Of the kernels, and of every shard's cases.
  std::string suite;        // Empty where cases were given.
  uint64_t seed = 1;
  Shard shard;
};

struct Selection {
  Suite suite = Suite::quick;
  uint64_t seed = 1;
  std::vector<Case> cases;  // If there are any, they replace the suite.
  Shard shard;
};

// "K/N"
Shard parse_shard(std::string_view text);

// Throws an Error if a kernel file has no sensible launch for one of its cases, or a case no
// kernel.
Plan make_plan(std::vector<Kernel> kernels, const Selection& selection);

// Notes in `run` which kernels and cases it is of.
void record_plan(const Plan& plan, Run& run);

// The tasks of each case, with cases in order of first appearance.
std::vector<std::vector<const Task*>> tasks_by_case(const Plan& plan);

// False where the kernel is for other devices, and a variant of the same file is for this one.
bool is_reported_on(const Device& device, const Kernel& kernel, std::span<const Kernel> all);

}  // namespace ulpscope
