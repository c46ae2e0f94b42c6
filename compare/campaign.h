// A whole check, as the program and the library both make it.
#pragma once

#include "ulpscope/compare/diagnosis/diagnosis.h"

namespace ulpscope {

struct Campaign {
  RunHooks hooks;
  DiagnosisOptions diagnosis = {};
  // Marks the failures that need no diagnosis.
  std::function<void(Run&)> mark_known = [](Run&) {};
  // Ends the devices' work, and adds a result for each that goes wrong over it.
  std::function<void(std::vector<Result>&)> close = [](std::vector<Result>&) {};
  // Takes the place of `run_plan`, if it is there.
  std::function<void(Run&)> run_cases = {};
  // Diagnoses the failures of forms.
  std::function<void(Run&)> explain = [](Run&) {};
};

// On generated data. Its progress may be shown on standard error.
Campaign plain_campaign(pthreadpool_t pool, bool shows_progress);

// Runs what `run` has no result for, and diagnoses the failures. An interrupt ends it early, with
// whole results.
void conduct(const Plan& plan, std::span<Station> stations, const Campaign& campaign,
             pthreadpool_t pool, Run& run);

// From the options of the library's checks.
Selection selection_of(Suite suite, std::span<const std::string> cases, uint64_t seed);

}  // namespace ulpscope
