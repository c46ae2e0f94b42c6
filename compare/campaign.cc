#include "ulpscope/compare/campaign.h"

#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/progress.h"

namespace ulpscope {

Campaign plain_campaign(pthreadpool_t pool, bool shows_progress) {
  Campaign campaign{{generated_problems(pool)}};
  if (!shows_progress) return campaign;
  const auto progress = std::make_shared<Progress>();
  campaign.hooks.finished = [progress, seen = Tally(), done = size_t{0}](const Result& result,
                                                                         size_t left) mutable {
    seen.add(result);
    ++done;
    progress->show_cases(done, done + left, seen.failures());
  };
  campaign.diagnosis.progress = [progress] { progress->show("shrinking failures"); };
  return campaign;
}

void conduct(const Plan& plan, std::span<Station> stations, const Campaign& campaign,
             pthreadpool_t pool, Run& run) {
  try {
    if (campaign.run_cases) {
      campaign.run_cases(run);
    } else {
      run_plan(plan, stations, campaign.hooks, pool, run.results);
    }
    campaign.mark_known(run);
    campaign.explain(run);
    diagnose(plan, stations, campaign.hooks.problems, pool, campaign.diagnosis, run);
    campaign.close(run.results);
  } catch (const Interrupted&) {
    // What was not reached is `not_run`.
  }
  add_commands(plan, campaign.diagnosis, run.results);
}

Selection selection_of(Suite suite, std::span<const std::string> cases, uint64_t seed) {
  Selection selection{suite, seed};
  for (const std::string& text : cases) selection.cases.push_back(parse_case(text, seed));
  return selection;
}

}  // namespace ulpscope
