#include "ulpscope/tools/selection_options.h"

#include <fmt/format.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/gpu/discovery.h"

namespace ulpscope {

std::vector<Option> DeviceOptions::options() {
  return {
      {"--device", &selectors_, "TEXT", "An index, gpu, cpu, or part of a name; all by default"},
      {"--timeout", &run_seconds_, "SECONDS", "For one case; by default it grows with the case"},
      {"--build-timeout", &build_seconds_, "SECONDS", "For one build; 300 by default"}};
}

Deadlines DeviceOptions::deadlines() const {
  for (const std::optional<double>& seconds : {run_seconds_, build_seconds_}) {
    if (seconds && !(*seconds > 0)) throw Error("a timeout must be more than zero seconds");
  }
  return {build_seconds_.value_or(0), run_seconds_.value_or(0)};
}

Sessions DeviceOptions::open(Run& run, std::vector<Result>& lost) const {
  const Inventory inventory = discover_devices(deadlines().setup());
  Sessions sessions = open_sessions(inventory, selectors_, deadlines(), run, lost);
  if (selectors_.empty() && !inventory.advice.empty()) warn(inventory.advice + '\n');
  return sessions;
}

std::vector<Option> CaseOptions::options() {
  return {{"--kernel", &kernels, "NAME|FILE",
           "A built-in kernel, clblast, or a kernel file; all built-in by default"},
          {"--suite", &suite_, "NAME", "quick, full or models"},
          {"--case", &cases_, "CASE",
           "Such as gemm/m=64/n=33/k=257/data=normal/seed=1, in place of a suite"},
          {"--cases", &case_files_, "FILE", "A file with one case a line"},
          {"--seed", &seed_, "N", "For the data; 1 by default"}};
}

Selection CaseOptions::selection() const {
  const std::optional<uint64_t> seed = parse_number<uint64_t>(seed_);
  if (!seed) throw Error(fmt::format("bad seed '{}'; give a whole number, not negative", seed_));
  Selection selection = selection_of(
      suite_.empty() ? Suite::quick : parse_name<Suite>(suite_, "suite"), cases_, *seed);
  for (const std::string& path : case_files_) {
    std::ranges::move(read_cases(path, *seed), std::back_inserter(selection.cases));
  }
  if (chose_suite() && !selection.cases.empty()) throw Error("give a suite or cases, not both");
  return selection;
}

}  // namespace ulpscope
