#include "ulpscope/compare/run/runner.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <tuple>

#include "ulpscope/base/form_name.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/threads.h"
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

// A device that cuts loops short gets every sum of a million terms wrong, whatever the kernel. That
// is a limit of the device. Shorter sums, which a kernel could spread, fail and blame the driver.
std::string loop_limit(Subject& subject, const Case& test, const Result& result) {
  if (result.status != Status::fail) return "";
  const size_t outputs = element_count(operand_shape(test.op, test.sizes, output_operand(test.op)));
  if (work(test.sizes) < 0x1p20 * double(outputs)) return "";
  const std::string fault = subject.device_fault();
  return fault.empty() ? "" : "the sums are too long for this device: " + fault;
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
    } else if (history.strikes != 0 && is_form_name(subject.name)) {
      conclude(result, Status::skip, "an earlier case of the form crashed or hung");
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
      if (const std::string limit = loop_limit(subject, test, result); !limit.empty()) {
        result = result_for(test, subject.name, subject.device, Status::skip, limit);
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
constexpr char kStopped[] = "the run was stopped";

// Lays out `results` for the plan, and returns where each device's result for each task is.
// `device_name` is null where an implementation is left out.
std::vector<std::vector<size_t>> lay_out(
    const Plan& plan, size_t devices,
    const std::function<const std::string*(size_t device, size_t kernel)>& device_name,
    std::vector<Result>& results) {
  using Key = std::tuple<std::string, std::string, std::string>;
  std::map<Key, Result> earlier;
  for (Result& result : results) {
    Key key{result.device, result.kernel, result.test};
    if (result.status != Status::not_run) earlier[std::move(key)] = std::move(result);
  }
  results.clear();
  results.reserve((plan.tasks.size() + 1) * devices);
  std::vector<std::vector<size_t>> slots(devices);
  for (size_t device = 0; device < devices; ++device) {
    for (const Task& task : plan.tasks) {
      const std::string* const name = device_name(device, task.kernel);
      slots[device].push_back(name != nullptr ? results.size() : kNoSlot);
      if (name == nullptr) continue;
      Result& result = results.emplace_back(result_for(
          task.test, plan.kernels[task.kernel].record.name, *name, Status::not_run, kStopped));
      if (const auto found = earlier.find({result.device, result.kernel, result.test});
          found != earlier.end()) {
        result = std::move(found->second);
      }
    }
  }
  return slots;
}

void drop_unreached(std::vector<Result>& results) {
  std::erase_if(results, [](const Result& result) {
    return result.status == Status::not_run && result.reason == kStopped;
  });
}

}  // namespace

void run_plan(const Plan& plan, std::span<Station> stations, const RunHooks& hooks,
              pthreadpool_t pool, std::vector<Result>& results) {
  const auto device_name = [&](size_t device, size_t kernel) {
    return stations[device][kernel] ? &stations[device][kernel]->device : nullptr;
  };
  const std::vector<std::vector<size_t>> slots =
      lay_out(plan, stations.size(), device_name, results);
  const std::vector<Step> steps = schedule(plan);
  ProblemCache cache(stations.size(), hooks.problems);
  std::mutex reporting;
  size_t left = tally(results).count(Status::not_run);
  std::atomic<bool> aborted = false;

  const auto walk = [&](size_t device) {
    Supervisor supervisor(pool);
    for (const Step& step : steps) {
      throw_if_interrupted();
      if (aborted || hooks.is_over()) return;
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
  drop_unreached(results);
}

void run_plan(const Plan& plan, const Crew& crew, const RunHooks& hooks,
              std::vector<Result>& results) {
  const size_t devices = crew.devices.size();
  const auto device_name = [&](size_t device, size_t kernel) {
    return crew.is_left_out(device, kernel) ? nullptr : &crew.devices[device];
  };
  const std::vector<std::vector<size_t>> slots = lay_out(plan, devices, device_name, results);
  std::vector<std::vector<size_t>> tasks_of(plan.kernels.size());
  for (size_t i = 0; i < plan.tasks.size(); ++i) tasks_of[plan.tasks[i].kernel].push_back(i);
  for (std::vector<size_t>& own : tasks_of) {
    std::ranges::stable_sort(own, {}, [&](size_t i) { return work(plan.tasks[i].test.sizes); });
  }
  // The longest go first, so that all members end at about the same time.
  std::vector<size_t> order(tasks_of.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return tasks_of[i].size(); });
  std::vector<Supervisor> supervisors(crew.size * devices, Supervisor(nullptr));
  std::mutex reporting;
  size_t left = tally(results).count(Status::not_run);

  const auto take_up = [&](size_t member, size_t device, size_t kernel) {
    if (tasks_of[kernel].empty() || crew.is_left_out(device, kernel) || hooks.is_over()) return;
    const std::unique_ptr<Subject> subject = crew.subject(member, device, kernel);
    Supervisor& supervisor = supervisors[member * devices + device];
    bool is_damaged = false;
    for (const size_t task : tasks_of[kernel]) {
      throw_if_interrupted();
      if (!crew.takes(plan.tasks[task])) continue;
      Result& result = results[slots[device][task]];
      if (result.status == Status::not_run) {
        result = supervisor.settle(*subject, plan.tasks[task], hooks.problems);
        is_damaged |= result.status == Status::fail;
        const std::lock_guard lock(reporting);
        if (result.status != Status::not_run) hooks.finished(result, --left);
      }
      supervisor.note(result);
    }
    // Miscompiled code may have written anywhere.
    if (is_damaged) subject->restart();
  };
  // Each device has a queue of its own, so that one that hangs holds up no other.
  share_out(devices, devices, [&](size_t /*thread*/, size_t device) {
    share_out(order.size(), crew.size,
              [&](size_t member, size_t job) { take_up(member, device, order[job]); });
  });
  drop_unreached(results);
}

}  // namespace ulpscope
