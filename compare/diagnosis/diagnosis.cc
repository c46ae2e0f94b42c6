#include "ulpscope/compare/diagnosis/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/form_name.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/diagnosis/blame.h"
#include "ulpscope/compare/diagnosis/evidence.h"
#include "ulpscope/compare/diagnosis/repro.h"
#include "ulpscope/compare/diagnosis/shrink.h"
#include "ulpscope/compare/report/failure_group.h"

namespace ulpscope {
namespace {

std::string command_for(const std::string& selector, const Result& result,
                        const DiagnosisOptions& options) {
  if (selector.empty()) return "";
  return printable(
      fmt::format("{} run --kernel {} --device {} --case {}{}", shell_word(options.program),
                  shell_word(selector), shell_word(result.device),
                  result.smallest.empty() ? result.test : result.smallest, options.flags));
}

// CLBlast's two operations share a name.
size_t number_of(const Plan& plan, const Result& result) {
  return std::ranges::find_if(plan.kernels,
                              [&](const Implementation& kernel) {
                                return kernel.record.name == result.kernel &&
                                       kernel.contract.op == result.named->op;
                              }) -
         plan.kernels.begin();
}

// The example, and others from all through the group. A change must mend them all to be suggested.
std::vector<Case> spread_of(const FailureGroup& group) {
  constexpr size_t kCount = 12;
  std::vector<Case> cases{*group.example->named};
  for (size_t i = 0; i < group.members.size(); i += 1 + group.members.size() / kCount) {
    cases.push_back(*group.members[i]->named);
  }
  return cases;
}

struct Diagnosis {
  Case smallest;
  std::string evidence;
};

Diagnosis investigate(const FailureGroup& group, Subject& subject,
                      std::span<Subject* const> elsewhere, const Attempt& attempt, const Run& run,
                      double seconds) {
  const auto fails = [&](const Case& test) {
    const Result result = attempt(subject, test).result;
    return is_failure(result.status) && failure_kind(result) == group.kind;
  };
  const std::optional<Verdict>& verdict = group.example->verdict;
  Case smallest = *group.example->named;
  // A case that an audit failed is tiny already, and passes when it is run again.
  const bool is_reported = is_arbiters_report(*group.example);
  if (smallest.data != Data::given && (!is_reported || subject.is_simulated())) {
    smallest = shrink(subject.contract(), smallest, seconds, fails);
  }
  if (is_reported) {
    return {smallest,
            "it may give right values on one device and not on another: suspect the kernel"};
  }
  const Result again = attempt(subject, smallest).result;
  if (again.status == Status::skip) return {smallest, "it could not be run again: " + again.reason};
  const bool repeats = is_failure(again.status);
  std::string evidence = gather_evidence(subject, smallest, repeats, elsewhere, attempt, run);
  if (repeats && verdict && verdict->rule >= Rule::unwritten) {
    const std::string change = suggest_change(subject, spread_of(group), group.typical, attempt);
    if (!change.empty()) {
      evidence += fmt::format("{}the failing cases that were tried again pass with {}{}",
                              evidence.empty() ? "" : "; ", change,
                              subject.files().empty() ? "" : " in the kernel file");
    }
  }
  return {smallest, evidence};
}

}  // namespace

void add_commands(const Plan& plan, const DiagnosisOptions& options, std::vector<Result>& results) {
  for (Result& result : results) {
    if (!is_failure(result.status) || !result.named) continue;
    const std::string& selector = !result.reduced.empty() ? result.reduced
                                  : is_form_name(result.kernel)
                                      ? result.kernel
                                      : plan.kernels[number_of(plan, result)].selector;
    result.command = command_for(selector, result, options);
  }
}

void diagnose(const Plan& plan, std::span<Station> stations, const ProblemSource& problems,
              pthreadpool_t pool, const DiagnosisOptions& options, Run& run) {
  std::vector<Result>& results = run.results;
  const Attempt attempt = [&](Subject& subject, const Case& test) {
    options.progress();
    return try_case(subject, test, problems, pool);
  };
  const auto editable = [&](const Result* result) -> Result& {
    return results[result - results.data()];
  };
  for (const Row& row : rows_of(results)) {
    if (is_form_name(row.results[0]->kernel)) continue;
    const size_t number = number_of(plan, *row.results[0]);
    std::vector<Subject*> elsewhere;
    for (const Station& station : stations) {
      if (station[number]) elsewhere.push_back(station[number].get());
    }
    Subject& subject = **std::ranges::find(elsewhere, row.device, &Subject::device);
    std::erase(elsewhere, &subject);
    std::optional<std::string> wrong_layout;  // Looked for once, and only if there is news.
    const Stopwatch watch;
    for (const FailureGroup& group : group_failures(row)) {
      Result& example = editable(group.example);
      // Each further hang would cost a whole deadline, and a lost build has no case to shrink.
      const bool can_repeat =
          example.verdict || (example.status == Status::crash && example.phase == Action::run);
      const bool is_news =
          example.smallest.empty() && !std::ranges::all_of(group.members, &Result::known);
      const std::string dead = is_news ? find_dead_device(subject, example) : "";
      if (!dead.empty()) {
        for (const Result* member : group.members) editable(member).evidence = dead;
      } else if (can_repeat && is_news) {
        // An arbiter's report names the line already, and a simulator is slow on the plain case.
        const bool is_reported = is_arbiters_report(example);
        if (!wrong_layout && !is_reported) wrong_layout = find_wrong_layout(subject, attempt);
        const Diagnosis found = is_reported || wrong_layout->empty()
                                    ? investigate(group, subject, elsewhere, attempt, run,
                                                  options.shrink_seconds - watch.seconds())
                                    : Diagnosis{*example.named, *wrong_layout};
        example.smallest = to_string(found.smallest);
        example.command = command_for(plan.kernels[number].selector, example, options);
        for (const Result* member : group.members) {
          if (member->evidence.empty()) editable(member).evidence = found.evidence;
        }
      }
      if (!options.repro_folder.empty()) {
        const Case test = parse_case(example.smallest.empty() ? example.test : example.smallest);
        save_repro(options.repro_folder, subject, run, attempt(subject, test), example);
      }
      if (example.verdict && example.verdict->rule == Rule::stray_access) {
        subject.restart();
        for (Subject* damaged : elsewhere) damaged->restart();
      }
    }
  }
}

}  // namespace ulpscope
