#include "ulpscope/compare/opencl/forms.h"

#include <algorithm>

#include "ulpscope/base/form_name.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/suite/form_cases.h"

namespace ulpscope {

void run_forms(const Plan& plan, std::span<const Kernel> kernels, const Sessions& devices,
               const FormOptions& options, const RunHooks& hooks, std::vector<Result>& results) {
  Crew crew{.size = job_count(devices, options.jobs)};
  for (const Session& session : devices) crew.devices.push_back(session.device().name);
  // Their own cases take no time, but PoCL compiles at a launch, and can take 7 s over many
  // barriers.
  constexpr double kLaunchSeconds = 20;
  Deadlines deadlines = options.deadlines;
  if (deadlines.run == 0 && plan.suite == kAllForms) deadlines.run = kLaunchSeconds;
  std::vector<Desk> desks;
  while (desks.size() < crew.size) desks.emplace_back(devices, deadlines);
  crew.subject = [&](size_t member, size_t device, size_t kernel) {
    return desks[member].subject(kernels[kernel], device);
  };
  run_plan(plan, crew, hooks, results);
}

bool fails_alike(const Result& x, const Result& y) {
  return x.status == y.status && x.phase == y.phase;
}

std::optional<Case> find_failure(Desk& desk, size_t device, const forms::Form& form,
                                 const Result& like, const ProblemSource& problems) {
  const Kernel kernel = form_kernel(form, operations());
  const std::unique_ptr<Subject> subject = desk.subject(kernel, device);
  const Case& own = *like.named;
  std::vector<Case> cases = form_cases(kernel.contract, own.seed);
  if (own.op == kernel.contract.op && std::ranges::count(cases, own) == 0) {
    cases.push_back({own.op, own.sizes, own.data, own.seed});
    cases.push_back(own);
  }
  std::optional<Case> found;
  bool is_damaged = false;
  for (const Case& test : cases) {
    const Result result = try_case(*subject, test, problems, nullptr).result;
    is_damaged |= result.status == Status::fail;
    if (fails_alike(result, like)) found = test;
    if (found || result.phase) break;
  }
  // Miscompiled code may have written anywhere.
  if (is_damaged) subject->restart();
  return found;
}

std::string not_repeated(const Result& failure) {
  return failure.status == Status::timeout
             ? "it may be only slow to compile, as on a busy machine: try a longer --timeout"
             : "it does not fail every time: suspect a race in the driver, or memory that its code "
               "never sets";
}

size_t device_number(const Sessions& devices, const std::string& name) {
  const auto found =
      std::ranges::find(devices, name, [](const Session& s) { return s.device().name; });
  return std::distance(devices.begin(), found);
}

}  // namespace ulpscope
