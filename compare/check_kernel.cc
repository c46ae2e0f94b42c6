#include "ulpscope/compare/check_kernel.h"

#include <algorithm>
#include <iterator>

#include "ulpscope/compare/diagnosis/diagnosis.h"
#include "ulpscope/gpu/catalog.h"

namespace ulpscope {

Run check_kernel(const std::string& kernel, const KernelCheckOptions& options) {
  Selection selection{options.suite, options.seed};
  for (const std::string& text : options.cases) {
    selection.cases.push_back(parse_case(text, options.seed));
  }
  const Plan plan = make_plan(select_kernels({&kernel, 1}), selection);
  Run run = new_run("");
  record_plan(plan, run);

  const Deadlines deadlines;
  std::vector<Result> lost_drivers;
  Sessions sessions = open_sessions(discover_devices(deadlines.setup()), options.devices, deadlines,
                                    run, lost_drivers);
  const ProblemSource problems = generated_problems(options.pool);
  run_plan(plan, sessions, {problems}, options.pool, run.results);
  diagnose(plan, sessions, problems, options.pool, {}, run.results);
  close_sessions(sessions, run.results);
  std::ranges::move(lost_drivers, std::back_inserter(run.results));
  add_commands(plan, {}, run.results);
  return run;
}

}  // namespace ulpscope
