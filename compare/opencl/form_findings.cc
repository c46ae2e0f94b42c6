// From a trigger to a finding: its smallest case, the evidence against the driver, and a repro.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "ulpscope/base/threads.h"
#include "ulpscope/compare/diagnosis/repro.h"
#include "ulpscope/compare/diagnosis/shrink.h"
#include "ulpscope/compare/opencl/forms.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/run/audit.h"

namespace ulpscope {
namespace {

using Members = std::vector<Result*>;

std::vector<Members> findings_in(std::vector<Result>& results) {
  using Key = std::tuple<std::string_view, std::string_view, Status, std::optional<Action>>;
  std::map<Key, Members> groups;
  for (Result& result : results) {
    if (result.reduced.empty()) continue;
    groups[{result.device, result.reduced, result.status, result.phase}].push_back(&result);
  }
  std::vector<Members> findings;
  findings.reserve(groups.size());
  for (auto& entry : groups) findings.push_back(std::move(entry.second));
  return findings;
}

struct Inquiry {
  Desk& desk;
  const Sessions& devices;
  const ProblemSource& problems;
  const Kernel& kernel;
  const Result& like;

  Trial attempt(Subject& subject, const Case& test) const {
    Trial trial = try_case(subject, test, problems, nullptr);
    if (trial.result.verdict && trial.result.verdict->rule == Rule::stray_access) subject.restart();
    return trial;
  }

  // Each hang would cost a whole deadline, and a build has no sizes.
  Case smallest(Subject& subject, const Case& failing) const {
    constexpr double kSeconds = 5;  // Enough, where nothing is compiled again.
    const bool is_crash = like.status == Status::crash && like.phase == Action::run;
    if (failing.data == Data::given || !(like.status == Status::fail || is_crash)) return failing;
    return shrink(kernel.contract, failing, kSeconds, [&](const Case& test) {
      return fails_alike(attempt(subject, test).result, like);
    });
  }

  std::string evidence(Subject& subject, const Case& test, const Run& run) const {
    std::vector<std::string> facts{"is legal OpenCL C"};
    if (kernel.options.find("-cl-opt-disable") == std::string::npos &&
        like.status != Status::timeout) {
      const bool passes = attempt(*subject.unoptimised(), test).result.status == Status::pass;
      facts.emplace_back(passes ? "passes with -cl-opt-disable"
                                : "also fails with -cl-opt-disable");
    }
    for (size_t device = 0; device < devices.size(); ++device) {
      if (device == device_number(devices, like.device)) continue;
      const Result other = attempt(*desk.subject(kernel, device), test).result;
      const std::string where = full_name(run, other.device);
      if (other.status == Status::pass) facts.push_back("passes on " + where);
      if (is_failure(other.status)) facts.push_back("also fails on " + where);
    }
    // Oclgrind's optimiser has faults of its own.
    if (const auto arbiter = subject.unoptimised()->arbiter(); arbiter && suits_arbiter(test)) {
      const Result ruling = attempt(*arbiter, test).result;
      if (is_arbiters_report(ruling)) return ruling.reason + ": suspect ulpscope's generator";
      if (ruling.status == Status::pass) facts.emplace_back("is right and clean under Oclgrind");
    }
    return fmt::format("the driver is at fault: the kernel {}", fmt::join(facts, ", "));
  }
};

}  // namespace

void explain_forms(const Sessions& devices, const FormOptions& options,
                   const ProblemSource& problems, const DiagnosisOptions& diagnosis, Run& run) {
  const std::vector<Members> findings = findings_in(run.results);
  share_out(findings.size(), job_count(devices, options.jobs),
            [&](size_t /*thread*/, size_t number) {
              const Members& members = findings[number];
              const Result& like = *members[0];
              const bool is_news = like.evidence.empty();
              if (!is_news && diagnosis.repro_folder.empty()) return;
              diagnosis.progress();
              Desk desk(devices, options.deadlines);
              const Kernel kernel = form_kernel(forms::parse_form(like.reduced), operations());
              const Inquiry inquiry{desk, devices, problems, kernel, like};
              const std::unique_ptr<Subject> subject =
                  desk.subject(kernel, device_number(devices, like.device));
              Case test = parse_case(like.smallest);
              Result diagnosed = like;
              if (is_news) {
                test = inquiry.smallest(*subject, test);
                diagnosed.evidence = inquiry.evidence(*subject, test, run);
              }
              const Trial trial = inquiry.attempt(*subject, test);
              if (!fails_alike(trial.result, like)) diagnosed.evidence = not_repeated(like);
              for (Result* member : members) {
                member->smallest = to_string(test);
                member->evidence = diagnosed.evidence;
              }
              if (!diagnosis.repro_folder.empty()) {
                save_repro(diagnosis.repro_folder, *subject, run, trial, diagnosed);
              }
            });
}

}  // namespace ulpscope
