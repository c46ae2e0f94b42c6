#include "ulpscope/compare/diagnosis/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/diagnosis/evidence.h"
#include "ulpscope/compare/diagnosis/repro.h"
#include "ulpscope/compare/diagnosis/shrink.h"
#include "ulpscope/compare/report/failure_group.h"

namespace ulpscope {
namespace {

std::string command_for(const Kernel& kernel, const Result& result,
                        const DiagnosisOptions& options) {
  return printable(
      fmt::format("{} run --kernel {} --device {} --case {}{}", shell_word(options.program),
                  shell_word(kernel.selector), shell_word(result.device),
                  result.smallest.empty() ? result.test : result.smallest, options.flags));
}

// The example, and others from all through the group. A change must mend them all to be suggested.
std::vector<Case> spread_of(const FailureGroup& group) {
  constexpr size_t kCount = 12;
  std::vector<Case> cases{parse_case(group.example->test)};
  for (size_t i = 0; i < group.members.size(); i += 1 + group.members.size() / kCount) {
    cases.push_back(parse_case(group.members[i]->test));
  }
  return cases;
}

struct Diagnosis {
  Case smallest;
  std::string evidence;
};

Diagnosis investigate(const FailureGroup& group, const Kernel& kernel, Session& session,
                      Sessions& sessions, const Attempt& attempt) {
  const auto fails = [&](const Case& test) {
    const Result result = attempt(session, kernel, test).result;
    return is_failure(result.status) && failure_kind(result) == group.kind;
  };
  const std::optional<Verdict>& verdict = group.example->verdict;
  Case smallest = parse_case(group.example->test);
  // Each crash costs a new worker.
  if (smallest.data != Data::given) smallest = shrink(kernel, smallest, verdict ? 100 : 15, fails);
  if (!fails(smallest)) {
    return {smallest, "it does not fail every time: suspect a race, or memory that is never set"};
  }
  std::string evidence = gather_evidence(kernel, smallest, session, sessions, attempt);
  if (verdict && verdict->rule >= Rule::unwritten && !kernel.clblast) {
    const std::string change =
        suggest_change(kernel, spread_of(group), group.typical, session, attempt);
    if (!change.empty()) {
      evidence +=
          fmt::format("{}the failing cases that were tried again pass with {} in the kernel file",
                      evidence.empty() ? "" : "; ", change);
    }
  }
  return {smallest, evidence};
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
    std::optional<std::string> wrong_layout;  // Looked for once, and only if there is news.
    for (const FailureGroup& group : group_failures(row)) {
      Result& example = editable(group.example);
      // Each further hang would cost a whole deadline, and a lost build has no case to shrink.
      const bool can_repeat = example.verdict || (example.status == Status::crash &&
                                                  example.phase == name(Action::run));
      const bool is_news =
          example.smallest.empty() && !std::ranges::all_of(group.members, &Result::known);
      if (can_repeat && is_news) {
        if (!wrong_layout) wrong_layout = find_wrong_layout(*kernel, session, attempt);
        const Diagnosis found = wrong_layout->empty()
                                    ? investigate(group, *kernel, session, sessions, attempt)
                                    : Diagnosis{parse_case(example.test), *wrong_layout};
        example.smallest = to_string(found.smallest);
        example.command = command_for(*kernel, example, options);
        for (const Result* member : group.members) {
          if (!found.evidence.empty() && member->evidence.empty()) {
            add_evidence(editable(member), found.evidence);
          }
        }
      }
      if (!options.repro_folder.empty()) {
        const Case test = parse_case(example.smallest.empty() ? example.test : example.smallest);
        save_repro(options.repro_folder, *kernel, session.device(), attempt(session, *kernel, test),
                   example);
      }
      if (example.verdict && example.verdict->rule == Rule::stray_access) {
        for (Session& damaged : sessions) damaged.abandon();
      }
    }
  }
}

}  // namespace ulpscope
