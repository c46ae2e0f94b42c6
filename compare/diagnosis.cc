#include "ulpscope/compare/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/failure_group.h"
#include "ulpscope/compare/probe/device_probe.h"
#include "ulpscope/compare/repro.h"
#include "ulpscope/compare/shrink.h"

namespace ulpscope {
namespace {

using Attempt = std::function<Trial(Session&, const Kernel&, const Case&)>;

std::string gather_evidence(const Kernel& kernel, const Case& test, Session& own,
                            Sessions& sessions, const Attempt& attempt) {
  std::vector<std::string> facts, passing, failing;
  bool unoptimised_passes = false;
  if (!kernel.clblast) {
    Kernel unoptimised = kernel;
    unoptimised.options += " -cl-opt-disable";
    const Status status = attempt(own, unoptimised, test).result.status;
    unoptimised_passes = status == Status::pass;
    if (status != Status::skip && status != Status::build_error) {
      facts.emplace_back(unoptimised_passes ? "passes with -cl-opt-disable"
                                            : "also fails with -cl-opt-disable");
    }
  }
  for (Session& other : sessions) {
    if (&other == &own) continue;
    const Result result = attempt(other, kernel, test).result;
    const bool ran = result.verdict || result.phase == name(Action::run);
    if (ran) (result.status == Status::pass ? passing : failing).push_back(other.device().name);
  }
  if (!passing.empty()) facts.push_back(fmt::format("passes on {}", fmt::join(passing, " and ")));
  if (!failing.empty())
    facts.push_back(fmt::format("also fails on {}", fmt::join(failing, " and ")));
  if (facts.empty()) return "";
  const std::string evidence = fmt::format("it {}", fmt::join(facts, ", "));
  // Some drivers cut long loops short, and that can explain only a case with enough work.
  if (failing.empty() && work(test.sizes) >= 1000) {
    try {
      const std::string fault = loop_fault(own);
      if (!fault.empty())
        return fmt::format("{}, and on this device {}: suspect the driver", evidence, fault);
    } catch (const WorkerLost&) {
      return evidence + ", and a plain loop crashes or hangs on this device: suspect the driver";
    }
  }
  const std::string_view suspect =
      !failing.empty()     ? (passing.empty() ? "the kernel" : "undefined behaviour in the kernel")
      : unoptimised_passes ? "the driver's compiler, or undefined behaviour in the kernel"
      : !passing.empty()   ? "the driver, or undefined behaviour in the kernel"
                           : "the kernel";
  return fmt::format("{}: suspect {}", evidence, suspect);
}

std::string command_for(const Kernel& kernel, const Result& result,
                        const DiagnosisOptions& options) {
  return printable(
      fmt::format("{} run --kernel {} --device {} --case {}{}", shell_word(options.program),
                  shell_word(kernel.selector), shell_word(result.device),
                  result.smallest.empty() ? result.test : result.smallest, options.flags));
}

}  // namespace

void add_commands(const Plan& plan, const DiagnosisOptions& options, std::vector<Result>& results) {
  for (Result& result : results) {
    const auto kernel = std::ranges::find(plan.kernels, result.kernel, &Kernel::name);
    if (is_failure(result.status) && kernel != plan.kernels.end()) {
      result.command = command_for(*kernel, result, options);
    }
  }
}

void diagnose(const Plan& plan, Sessions& sessions, const ProblemSource& problems,
              pthreadpool_t pool, const DiagnosisOptions& options, std::vector<Result>& results) {
  const Attempt attempt = [&](Session& session, const Kernel& kernel, const Case& test) {
    return try_case(session, kernel, test, problems, pool);
  };
  const auto editable = [&](const Result* result) -> Result& {
    return results[result - results.data()];
  };
  for (const Row& row : rows_of(results)) {
    const auto kernel = std::ranges::find(plan.kernels, row.kernel, &Kernel::name);
    Session& session =
        *std::ranges::find(sessions, row.device, [](const Session& s) { return s.device().name; });
    for (const FailureGroup& group : group_failures(row)) {
      Result& example = editable(group.example);
      // Each further hang would cost a whole deadline, and a lost build has no case to shrink.
      const bool can_repeat = example.verdict || (example.status == Status::crash &&
                                                  example.phase == name(Action::run));
      const bool is_news =
          example.smallest.empty() && !std::ranges::all_of(group.members, &Result::known);
      Case smallest = parse_case(example.test);
      if (can_repeat && is_news) {
        const auto fails = [&](const Case& test) {
          const Result result = attempt(session, *kernel, test).result;
          return is_failure(result.status) && failure_kind(result) == group.kind;
        };
        if (smallest.data != Data::given)
          smallest = shrink(*kernel, smallest, example.verdict ? 100 : 15, fails);
        const std::string evidence =
            fails(smallest)
                ? gather_evidence(*kernel, smallest, session, sessions, attempt)
                : "it does not fail every time: suspect a race, or memory that is never set";
        example.smallest = to_string(smallest);
        example.command = command_for(*kernel, example, options);
        for (const Result* member : group.members) {
          if (!evidence.empty() && member->evidence.empty())
            add_evidence(editable(member), evidence);
        }
      }
      if (!options.repro_folder.empty()) {
        if (!example.smallest.empty()) smallest = parse_case(example.smallest);
        save_repro(options.repro_folder, *kernel, session.device(),
                   attempt(session, *kernel, smallest), example);
      }
      if (example.verdict && example.verdict->rule == Rule::stray_access) {
        for (Session& damaged : sessions) damaged.abandon();
      }
    }
  }
}

}  // namespace ulpscope
