#include "ulpscope/bench/bench_arrays.h"

#include <fmt/format.h>

#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/progress.h"
#include "ulpscope/bench/bench.h"
#include "ulpscope/bench/host.h"
#include "ulpscope/compare/campaign.h"

namespace ulpscope {

Run bench_arrays(ArrayFunction& function, const ArrayCheckOptions& options) {
  const StandardFloats standard;
  std::unique_ptr<HostSubject> subject =
      array_subject(function, with_tensor_cores(options).value_or(options));
  Selection selection = selection_of(options.suite, options.cases, options.seed);
  if (selection.cases.empty()) {
    selection.cases = bench_cases(std::nullopt, options.seed);
    std::erase_if(selection.cases,
                  [&](const Case& test) { return test.op != subject->contract().op; });
  }
  Run run = new_run("");
  run.devices = {host_record(options.pool)};
  const Plan plan = subject->plan(selection, run);
  std::vector<Station> stations(1);
  stations[0].push_back(std::move(subject));
  Progress progress;
  const auto show = [&](size_t done, size_t total) {
    if (options.progress) progress.show(fmt::format("{} of {} timings", done, total));
  };
  try {
    bench_plan(plan, stations, {0, show}, options.pool, run);
  } catch (const Interrupted&) {
    // The device was lost, and the last result says so.
  }
  return run;
}

}  // namespace ulpscope
