// Running a plan on several devices side by side, whatever their drivers do.
#pragma once

#include <functional>
#include <vector>

#include "ulpscope/compare/run/plan.h"
#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

struct RunHooks {
  ProblemSource problems;
  // Called with each new result, by one thread at a time. `left` cases are still to be settled.
  std::function<void(const Result&, size_t left)> finished = [](const Result&, size_t) {};
};

// Fills `results` with one for each task and device, by device, taking those that it already holds
// as done. They are whole even if this throws, with `not_run` for what was not reached. The
// first device is run on the calling thread.
void run_plan(const Plan& plan, std::span<Station> stations, const RunHooks& hooks,
              pthreadpool_t pool, std::vector<Result>& results);

}  // namespace ulpscope
