#include "ulpscope/bench/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ulpscope/base/interrupt.h"
#include "ulpscope/bench/host.h"
#include "ulpscope/bench/peak.h"
#include "ulpscope/bench/timing.h"
#include "ulpscope/gpu/binding.h"

namespace ulpscope {
std::vector<Case> default_bench_cases(uint64_t seed) {
  std::vector<Case> cases;
  const auto add = [&](Op op, std::initializer_list<int64_t> sizes) {
    cases.push_back({op, make_sizes(sizes), Data::normal, seed});
  };
  for (int64_t size = 64; size <= 4096; size *= 2) add(Op::gemm, {size, size, size});
  for (const int64_t batch : {1, 8, 64}) add(Op::fully_connected, {batch, 4096, 4096});
  for (const int64_t size : {16, 128}) add(Op::expand, {4, 64, size, size, 1, 1, 2, 2});
  return cases;
}

Result bench_kernel(Session& session, const Kernel& kernel, const Case& test,
                    const DeviceRecord& device, const ProblemSource& problems, pthreadpool_t pool) {
  Case exact = test;
  exact.data = test.op == Op::expand ? Data::index : Data::exact;
  Result result = try_case(session, kernel, exact, problems, pool).result;
  if (result.status != Status::pass) {
    if (is_failure(result.status)) result.smallest = result.test;
    result.test = to_string(test);
    return result;
  }
  Trial trial = try_case(session, kernel, test, problems, pool);
  result = trial.result;
  if (result.status != Status::pass) return result;
  // The peer's output is cleared only so that it can be verified, and that is not held against it.
  for (Memory& memory : trial.job.memories) memory.zeroed &= !kernel.clblast;
  try {
    const Reply reply = session.time(program_of(kernel), trial.job, work(test.sizes));
    if (reply.code == 0) {
      result.timing = summarise(reply.seconds, recipe_of(kernel, test), device);
      result.timing->with_transfers = median(reply.transfer_seconds);
    } else {
      session.abandon();
      conclude(result, {Rule::launch, reply.error + " while timing"});
    }
  } catch (const WorkerLost& lost) {
    record_loss(lost, result);
  }
  return result;
}

void bench_plan(const Plan& plan, Sessions& sessions, const BenchOptions& options,
                pthreadpool_t pool, Run& run) {
  run.devices = {host_record(pool)};
  for (Session& session : sessions) run.devices.push_back(measure_peaks(session));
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
      const Kernel& kernel = plan.kernels[task->kernel];
      for (Session& session : sessions) {
        const std::string& device = session.device().name;
        if (!is_reported_on(session.device(), kernel, plan.kernels)) continue;
        const std::pair key{kernel.name, device};
        if (too_slow_from.contains(key) && work(test.sizes) > too_slow_from[key]) {
          run.results.push_back({to_string(test), kernel.name, device, Status::skip,
                                 "slow on a smaller case; to time this one, give it with --case"});
          continue;
        }
        const Result& result = run.results.emplace_back(
            bench_kernel(session, kernel, test, run.device(device), problems, pool));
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
