#include "ulpscope/compare/run/runner.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/compare/run/audit.h"
#include "ulpscope/compare/run/problem_cache.h"

namespace ulpscope {
namespace {

// Tasks with one recipe stand together, and small ones come first.
struct Step {
  size_t task, problem;
};

std::vector<Step> schedule(const Plan& plan) {
  const auto recipe = [&](const Step& step) {
    const Task& task = plan.tasks[step.task];
    return recipe_of(plan.kernels[task.kernel].contract, task.test);
  };
  std::vector<Step> steps(plan.tasks.size());
  for (size_t i = 0; i < steps.size(); ++i) steps[i].task = i;
  std::ranges::stable_sort(steps, {}, [&](const Step& step) {
    return std::pair(work(plan.tasks[step.task].test.sizes), recipe(step));
  });
  for (size_t i = 1; i < steps.size(); ++i) {
    steps[i].problem = steps[i - 1].problem + size_t{recipe(steps[i]) != recipe(steps[i - 1])};
  }
  return steps;
}

// Takes one device through its cases, and decides when to stop trying.
class Supervisor {
 public:
  explicit Supervisor(pthreadpool_t pool) : pool_(pool) {}

  Result settle(Subject& subject, const Task& task, const ProblemSource& problems) {
    const Case& test = task.test;
    Result result = result_for(test, subject.name, subject.device);
    History& history = histories_[subject.name];
    if (losses_ >= 2 && !given_up_) given_up_ = !subject.device_is_alive();
    losses_ %= 2;
    if (given_up_) {
      result.reason = "the device was given up: it keeps dying, even with a trivial kernel";
    } else if (history.strikes >= kMaxStrikes) {
      result.reason = "the kernel was given up on this device: it keeps crashing or hanging";
    } else {
      result = try_case(subject, test, problems, pool_).result;
      // Another kernel's stray writes may have damaged the worker. Accuse this one in a fresh one.
      if (is_failure(result.status) && !history.has_failed && tainted_) {
        subject.restart();
        tainted_ = false;
        result = try_case(subject, test, problems, pool_).result;
      }
      tainted_ |= result.verdict && result.verdict->rule == Rule::stray_access;
      if (task.is_audited && result.status == Status::pass &&
          history.audit_seconds < kAuditSeconds) {
        const Stopwatch watch;
        audit(subject, problems, pool_, result);
        history.audit_seconds += watch.seconds();
      }
      if (result.status != Status::skip) losses_ = result.phase ? losses_ + 1 : 0;
      if (result.status == Status::build_error && history.has_log) {
        result.reason = "the kernel did not build; its first such result has the log";
      }
    }
    return result;
  }

  // Also takes the results of the run that is being resumed, so that the two decide alike.
  void note(const Result& result) {
    History& history = histories_[result.kernel];
    history.has_failed |= is_failure(result.status);
    history.has_log |= result.status == Status::build_error;
    if (result.phase) {
      history.strikes += result.phase == Action::build      ? 5
                         : result.status == Status::timeout ? 2
                                                            : 1;
    } else if (result.verdict) {
      history.strikes = 0;
    }
  }

 private:
  // In a row: ten crashes, five timeouts, or two lost builds.
  static constexpr int kMaxStrikes = 10;
  // A kernel with large tiles is slow to simulate, however tiny the case.
  static constexpr double kAuditSeconds = 5;

  struct History {
    int strikes = 0;
    double audit_seconds = 0;
    bool has_failed = false, has_log = false;
  };

  pthreadpool_t pool_;
  std::map<std::string, History> histories_;
  int losses_ = 0;  // Workers lost in a row.
  bool given_up_ = false, tainted_ = false;
};

constexpr size_t kNoSlot = -1;

// Lays out `results` for the plan, and returns where each device's result for each task is.
std::vector<std::vector<size_t>> lay_out(const Plan& plan, std::span<Station> stations,
                                         std::vector<Result>& results) {
  using Key = std::tuple<std::string, std::string, std::string>;
  std::map<Key, Result> earlier;
  for (Result& result : results) {
    Key key{result.device, result.kernel, result.test};
    if (result.status != Status::not_run) earlier[std::move(key)] = std::move(result);
  }
  results.clear();
  results.reserve((plan.tasks.size() + 1) * stations.size());
  std::vector<std::vector<size_t>> slots;
  for (const Station& station : stations) {
    std::vector<size_t>& own = slots.emplace_back();
    for (const Task& task : plan.tasks) {
      const Subject* const subject = station[task.kernel].get();
      own.push_back(subject != nullptr ? results.size() : kNoSlot);
      if (subject == nullptr) continue;
      Result& result = results.emplace_back(result_for(task.test, subject->name, subject->device,
                                                       Status::not_run, "the run was stopped"));
      if (const auto found = earlier.find({result.device, result.kernel, result.test});
          found != earlier.end()) {
        result = std::move(found->second);
      }
    }
  }
  return slots;
}

}  // namespace

void run_plan(const Plan& plan, std::span<Station> stations, const RunHooks& hooks,
              pthreadpool_t pool, std::vector<Result>& results) {
  const std::vector<std::vector<size_t>> slots = lay_out(plan, stations, results);
  const std::vector<Step> steps = schedule(plan);
  ProblemCache cache(stations.size(), hooks.problems);
  std::mutex reporting;
  size_t left = tally(results).count(Status::not_run);
  std::atomic<bool> aborted = false;

  const auto walk = [&](size_t device) {
    Supervisor supervisor(pool);
    for (const Step& step : steps) {
      throw_if_interrupted();
      if (aborted) return;
      if (slots[device][step.task] == kNoSlot) continue;
      Result& result = results[slots[device][step.task]];
      if (result.status == Status::not_run) {
        cache.advance(device, step.problem);
        const Task& task = plan.tasks[step.task];
        Subject& subject = *stations[device][task.kernel];
        result = supervisor.settle(subject, task, [&](const Recipe& recipe) {
          const bool is_shared = recipe == recipe_of(subject.contract(), task.test);
          return is_shared ? cache.get(step.problem, recipe) : hooks.problems(recipe);
        });
        const std::lock_guard lock(reporting);
        hooks.finished(result, --left);
      }
      supervisor.note(result);
    }
  };
  const auto walk_and_leave = [&](size_t device) {
    try {
      walk(device);
    } catch (...) {
      aborted = true;
      cache.advance(device, steps.size());
      throw;
    }
    cache.advance(device, steps.size());
  };
  std::vector<std::future<void>> walks;
  for (size_t device = 0; device < stations.size(); ++device) {
    walks.push_back(std::async(device == 0 ? std::launch::deferred : std::launch::async,
                               walk_and_leave, device));
  }
  for (std::future<void>& finished : walks) finished.get();
}

}  // namespace ulpscope
