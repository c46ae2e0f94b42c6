#include "ulpscope/tools/selection_options.h"

#include <fmt/format.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/gpu/catalog.h"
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
           "A built-in kernel, a form, clblast, or a kernel file; all built-in by default"},
          {"--suite", &suite_, "NAME", "quick, full or models"},
          {"--case", &cases_, "CASE",
           "Such as gemm/m=64/n=33/k=257/data=normal/seed=1, in place of a suite"},
          {"--cases", &case_files_, "FILE", "A file with one case a line"},
          {"--seed", &seed_, "N", "For the data and the drawn shapes; 1 by default"}};
}

Option CaseOptions::forms_option() {
  return {"--forms", &forms_, "N", "In place of the built-in kernels, N generated from the seed"};
}

std::vector<Kernel> CaseOptions::chosen_kernels(uint64_t seed) const {
  constexpr size_t kMaxForms = 20'000;
  if (!chose_forms()) return select_kernels(kernels, operations());
  if (!kernels.empty()) throw Error("give --forms or --kernel, not both");
  return drawn_kernels(seed, parse_count(forms_, "--forms", kMaxForms), operations());
}

uint64_t CaseOptions::seed() const {
  const std::optional<uint64_t> seed = parse_number<uint64_t>(seed_);
  if (!seed) throw Error(fmt::format("bad seed '{}'; give a whole number, not negative", seed_));
  return *seed;
}

Selection CaseOptions::selection(uint64_t seed) const {
  Selection selection = selection_of(
      suite_.empty() ? Suite::quick : parse_name<Suite>(suite_, "suite"), cases_, seed);
  selection.spares_forms = !chose_suite();
  for (const std::string& path : case_files_) {
    std::ranges::move(read_cases(path, seed), std::back_inserter(selection.cases));
  }
  if (chose_suite() && !selection.cases.empty()) throw Error("give a suite or cases, not both");
  return selection;
}

}  // namespace ulpscope
