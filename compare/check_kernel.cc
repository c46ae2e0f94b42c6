#include "ulpscope/compare/check_kernel.h"

#include "ulpscope/base/float_mode.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/compare/opencl/sessions.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/gpu/catalog.h"

namespace ulpscope {

Run check_kernel(const std::string& kernel, const KernelCheckOptions& options) {
  const StandardFloats standard;
  const std::vector<Kernel> kernels = select_kernels({&kernel, 1}, operations());
  const Plan plan = make_plan(implementations_of(kernels),
                              selection_of(options.suite, options.cases, options.seed));
  Run run = new_run("");
  record_plan(plan, run);
  std::vector<Result> lost_drivers;
  Sessions sessions =
      open_sessions(discover_devices(Deadlines{}.setup()), options.devices, {}, run, lost_drivers);
  std::vector<Station> stations = stations_of(sessions, kernels);
  Campaign campaign = plain_campaign(options.pool, options.progress);
  campaign.close = [&](std::vector<Result>& results) { close_sessions(sessions, results); };
  conduct(plan, stations, campaign, options.pool, run);
  std::ranges::move(lost_drivers, std::back_inserter(run.results));
  return run;
}

}  // namespace ulpscope
