#include "ulpscope/bench/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ulpscope/base/interrupt.h"
#include "ulpscope/bench/host.h"
#include "ulpscope/bench/timing.h"
#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {

std::vector<Case> bench_cases(std::optional<Suite> suite, uint64_t seed) {
  std::vector<Case> cases;
  for (const Operation& op : operations()) {
    for (const Sizes& sizes : suite ? op.behaviour->shapes(*suite) : op.behaviour->timed) {
      cases.push_back({&op, sizes, Data::normal, seed});
    }
  }
  return cases;
}

Result bench_kernel(Subject& subject, const Case& test, const DeviceRecord& device,
                    const ProblemSource& problems, pthreadpool_t pool) {
  Case exact = test;
  exact.data = test.op->copies ? Data::index : Data::exact;
  Result result = try_case(subject, exact, problems, pool).result;
  // A skip is of the shape. Anything else is of the exact case, and keeps its name.
  if (result.status == Status::skip) {
    return result_for(test, subject.name, subject.device, Status::skip, result.reason);
  }
  if (result.status != Status::pass) return result;
  result = try_case(subject, test, problems, pool).result;
  if (result.status != Status::pass) return result;
  Samples samples;
  if (const Outcome outcome = subject.time(samples); outcome.status != Status::pass) {
    conclude(result, outcome);
    return result;
  }
  result.timing = summarise(samples.seconds, recipe_of(subject.contract(), test), device);
  result.timing->with_transfers = median(samples.with_transfers);
  return result;
}

void bench_plan(const Plan& plan, const std::vector<Station>& stations, const BenchOptions& options,
                pthreadpool_t pool, Run& run) {
  std::map<std::pair<std::string, std::string>, double> too_slow_from;  // By kernel and device.
  size_t done = 0;
  for (const std::vector<const Task*>& tasks : tasks_by_case(plan)) {
    const Case& test = tasks[0]->test;
    std::map<Recipe, std::shared_ptr<const Problem>> solved;
    const ProblemSource problems = [&](const Recipe& recipe) {
      if (!solved.contains(recipe)) solved.emplace(recipe, generated_problems(pool)(recipe));
      return solved.at(recipe);
    };
    bool timed = false;
    for (const Task* task : tasks) {
      options.progress(done++, plan.tasks.size());
      for (const Station& station : stations) {
        Subject* const subject = station[task->kernel].get();
        if (subject == nullptr) continue;
        const std::pair key{subject->name, subject->device};
        if (too_slow_from.contains(key) && work(test.sizes) > too_slow_from[key]) {
          run.results.push_back(
              result_for(test, subject->name, subject->device, Status::skip,
                         "slow on a smaller case; to time this one, give it with --case"));
          continue;
        }
        const Result& result = run.results.emplace_back(
            bench_kernel(*subject, test, run.device(subject->device), problems, pool));
        timed |= result.timing.has_value();
        if (result.timing && options.patience_seconds != 0 &&
            result.timing->seconds > options.patience_seconds) {
          too_slow_from[key] = work(test.sizes);
        }
      }
    }
    solved.clear();
    throw_if_interrupted();
    if (timed) std::ranges::move(bench_host(test, pool), std::back_inserter(run.results));
  }
}

}  // namespace ulpscope
