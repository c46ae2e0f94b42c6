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
  // Once it holds no further case starts, and those that were not reached have no result.
  std::function<bool()> is_over = [] { return false; };
};

// Fills `results` with one for each task and device, by device, taking those that it already holds
// as done. They are whole even if this throws, with `not_run` for what was not reached. The
// first device is run on the calling thread.
void run_plan(const Plan& plan, std::span<Station> stations, const RunHooks& hooks,
              pthreadpool_t pool, std::vector<Result>& results);

// Threads that can each make any of a plan's implementations a subject on any of the devices.
struct Crew {
  size_t size = 1;
  std::vector<std::string> devices;
  std::function<std::unique_ptr<Subject>(size_t member, size_t device, size_t kernel)> subject;
  std::function<bool(size_t device, size_t kernel)> is_left_out = [](size_t, size_t) {
    return false;
  };
  // A task that it does not take gets no result.
  std::function<bool(const Task&)> takes = [](const Task&) { return true; };
};

// The same for many implementations with small cases. Whichever member is free takes the next one
// through all its cases on one device.
void run_plan(const Plan& plan, const Crew& crew, const RunHooks& hooks,
              std::vector<Result>& results);

}  // namespace ulpscope
