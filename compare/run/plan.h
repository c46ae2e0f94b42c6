// What a run will do.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/subject.h"
#include "ulpscope/compare/suite/suite.h"

namespace ulpscope {

struct Task {
  size_t kernel;
  Case test;
  bool is_audited = false;
};

struct Plan {
  std::vector<Implementation> kernels;
  std::vector<KernelRecord> records;  // Of those that have cases.
  std::vector<Task> tasks;            // This shard's, in the order of the report.
  std::string fingerprint;            // Of the kernels, and of every shard's cases.
  std::string suite;                  // Empty where cases were given.
  uint64_t seed = 1;
  Shard shard;
};

struct Selection {
  Suite suite = Suite::quick;
  uint64_t seed = 1;
  std::vector<Case> cases;  // If there are any, they replace the suite.
  Shard shard;
  bool spares_forms = false;  // Whether a form gets its own few cases in place of the suite.
};

// "K/N"
Shard parse_shard(std::string_view text);

// Throws an Error if a kernel file has no sensible launch for one of its cases, or a case no
// kernel.
Plan make_plan(std::vector<Implementation> kernels, const Selection& selection);

// Notes in `run` which kernels and cases it is of.
void record_plan(const Plan& plan, Run& run);

// The tasks of each case, with cases in order of first appearance.
std::vector<std::vector<const Task*>> tasks_by_case(const Plan& plan);

}  // namespace ulpscope
