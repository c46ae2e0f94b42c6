// After a run: shrinking each group of failures, and asking whether kernel or driver is at fault.
#pragma once

#include <filesystem>
#include <string>

#include "ulpscope/compare/run/runner.h"

namespace ulpscope {

struct DiagnosisOptions {
  std::string program = "ulpscope";        // How printed commands start.
  std::string flags;                       // What else they need, such as the operands' files.
  std::filesystem::path repro_folder;      // Empty for none.
  std::function<void()> progress = [] {};  // Called before each attempt.
  double shrink_seconds = 20;              // For the failures of one kernel on one device.
};

// Gives each failure its command.
void add_commands(const Plan& plan, const DiagnosisOptions& options, std::vector<Result>& results);

// Gives each group's example its smallest case, and each member the evidence. Known failures,
// forms, and groups that have been diagnosed, are left as they are.
void diagnose(const Plan& plan, std::span<Station> stations, const ProblemSource& problems,
              pthreadpool_t pool, const DiagnosisOptions& options, Run& run);

}  // namespace ulpscope
