#include <fmt/format.h>

#include <mutex>
#include <set>

#include "ulpscope/base/error.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/progress.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/compare/diagnosis/repro.h"
#include "ulpscope/compare/report/journal.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/compare/run/given.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/operand_options.h"
#include "ulpscope/tools/report_options.h"
#include "ulpscope/tools/rounds.h"
#include "ulpscope/tools/selection_options.h"

namespace ulpscope {
namespace {

struct RunOptions {
  CaseOptions cases;
  DeviceOptions devices;
  ReportOptions reports;
  OperandOptions operands;
  std::string shard = "1/1", repro_folder;
  std::string duration, jobs;
  bool resume = false;
  std::optional<double> shrink_seconds;

  [[nodiscard]] FormOptions forms() const {
    FormOptions options{devices.deadlines()};
    if (!jobs.empty()) options.jobs = parse_count(jobs, "--jobs", 1024);
    return options;
  }
};

// Narrows the kernels and cases to what the user's own operands fit.
void adopt(const Operands& given, bool chose_kernels, std::vector<Kernel>& kernels,
           Selection& selection) {
  if (selection.cases.empty()) {
    selection.cases.push_back({given.op, make_sizes({64, 64, 64}), Data::given, selection.seed});
  }
  for (Case& test : selection.cases) {
    if (test.op != given.op) {
      throw Error(
          fmt::format("the operands are for {}, but {} is not", name(given.op), to_string(test)));
    }
    test = case_for(given, test);
    if (given.alpha != 1) test.alpha = given.alpha;
    if (given.beta != 0) test.beta = given.beta;
  }
  if (chose_kernels) return;
  const Type type = std::ranges::find_if_not(given.tensors, &Tensor::empty)->type;
  std::erase_if(kernels, [&](const Kernel& kernel) {
    const auto differs = [&](size_t i) {
      const std::optional<Quantisation>& form = kernel.contract.operands[i].quantisation;
      return given.tensors[i].empty() ? form.has_value()
                                      : !has_form(given.tensors[i], form ? &*form : nullptr);
    };
    return differs(0) || differs(1) ||
           is_integer(kernel.contract.operands[0].type) != is_integer(type) ||
           kernel.contract.mode != given.mode;
  });
}

// The results to go on from.
std::vector<Result> earlier_results(const RunOptions& options, const Run& run) {
  const std::string journal = options.reports.journal(), json = options.reports.json();
  if (!options.resume) return {};
  if (journal.empty()) {
    throw Error("--resume needs the report that the run was writing, such as --json FILE");
  }
  return resumed_results(journal, json, run);
}

// Null if it would have no new case. One that names its own seed has run in the first round.
std::unique_ptr<Round> later_round(const CaseOptions& options, const Round& first, uint64_t seed) {
  Selection selection = options.selection(seed);
  selection.shard = first.plan.shard;
  if (!options.chose_forms() && !selection.cases.empty()) {
    std::set<std::string> done;
    for (const Case& test : options.selection().cases) done.insert(to_string(test));
    std::erase_if(selection.cases,
                  [&](const Case& test) { return done.contains(to_string(test)); });
  }
  if (first.plan.suite.empty() && selection.cases.empty()) return nullptr;
  return std::make_unique<Round>(
      options.chose_forms() ? options.chosen_kernels(seed) : first.kernels, selection);
}

int run_kernels(RunOptions& options, const Invocation& invocation) {
  Run run = new_run(invocation.command);
  std::vector<Kernel> kernels = options.cases.chosen_kernels(options.cases.seed());
  FormOptions forms = options.forms();
  const double seconds = options.duration.empty() ? 0 : parse_duration(options.duration);
  if (!options.duration.empty() && seconds == 0) throw Error("--for needs more than zero seconds");
  Selection selection = options.cases.selection();
  selection.shard = parse_shard(options.shard);
  if (!(options.shrink_seconds.value_or(0) >= 0)) throw Error("--shrink-time cannot be negative");
  const ThreadPool pool = make_thread_pool();
  ProblemSource problems = generated_problems(pool.get());
  std::string given_fingerprint;
  if (options.operands.any()) {
    if (options.cases.chose_suite()) throw Error("give a suite or operands, not both");
    if (seconds != 0) throw Error("give --for or operands, not both");
    const Operands given = options.operands.read();
    if (std::ranges::all_of(given.tensors, &Tensor::empty)) {
      throw Error("give at least one operand's file");
    }
    adopt(given, !options.cases.kernels.empty(), kernels, selection);
    problems = given_problems(given, pool.get());
    given_fingerprint = fingerprint(given);
  }
  const Round first(std::move(kernels), selection);
  record_plan(first.plan, run);
  run.plan.insert(0, seconds != 0 ? "for:" : given_fingerprint);
  options.reports.prepare();
  if (!options.repro_folder.empty()) prepare_repro_folder(options.repro_folder, run);
  std::vector<Result> lost_drivers;
  Sessions sessions = options.devices.open(run, lost_drivers);
  run.results = earlier_results(options, run);

  catch_interrupts();
  std::optional<Journal> journal;
  if (const std::string path = options.reports.journal(); !path.empty()) {
    journal.emplace(path, run, options.resume);
  }
  Progress progress;
  size_t done = 0, failed = 0;
  const auto finished = [&](const Result& result, size_t left) {
    if (journal) journal->append(result);
    failed += size_t{is_failure(result.status)};
    ++done;
    if (seconds == 0) return progress.show_cases(done, done + left, failed);
    progress.show(fmt::format("{} cases, {} failed", done, failed));
  };
  std::mutex showing;
  const auto shrinking = [&] {
    const std::lock_guard lock(showing);
    progress.show("shrinking failures");
  };
  const DiagnosisOptions diagnosis{
      invocation.program, options.operands.flags(), options.repro_folder, shrinking,
      options.shrink_seconds.value_or(DiagnosisOptions().shrink_seconds)};
  Rounds rounds{sessions, forms, {problems, finished}, pool.get()};
  const auto run_cases = [&](Run& whole) {
    if (seconds == 0) return rounds.run(first, whole.results);
    rounds.run_for(
        seconds, first, [&](uint64_t seed) { return later_round(options.cases, first, seed); },
        whole);
  };
  const auto explain = [&, watch = Stopwatch()](Run& whole) {
    forms.reduce_seconds = options.shrink_seconds.value_or(std::max(90.0, watch.seconds() / 2));
    reduce_forms(sessions, forms, problems, shrinking, whole.results);
    explain_forms(sessions, forms, problems, diagnosis, whole);
  };
  std::vector<Station> stations = stations_of(sessions, first.kernels);
  conduct(first.plan, stations,
          {rounds.hooks, diagnosis, [&](Run& judged) { options.reports.apply_baseline(judged); },
           [&](std::vector<Result>& results) { close_sessions(sessions, results); }, run_cases,
           explain},
          pool.get(), run);
  progress.clear();
  if (interrupt_signal() != 0) {
    warn(journal ? "Interrupted. To go on, repeat the command with --resume.\n" : "Interrupted.\n");
  }
  std::ranges::move(lost_drivers, std::back_inserter(run.results));
  const std::string news = options.reports.apply_baseline(run);
  options.reports.publish(run, run_text(run, news));
  if (options.cases.kernels.empty() && !options.cases.chose_forms() && !options.operands.any() &&
      interrupt_signal() == 0) {
    print(fmt::format("To test the drivers' compilers: {} run --forms 300\n",
                      printable(shell_word(invocation.program))));
  }
  // What was not run can be taken up again from the journal.
  if (journal && interrupt_signal() == 0) {
    journal->finish(options.reports.json().empty() &&
                    tally(run.results).count(Status::not_run) != 0);
  }
  return exit_code(run);
}

}  // namespace

Command run_command() {
  const auto o = std::make_shared<RunOptions>();
  Command command{"run", "Check kernels against the reference",
                  "  ulpscope run --html report.html\n"
                  "  ulpscope run --forms 300 --save-repro repros\n"
                  "  ulpscope run --kernel my.toml --device nvidia --suite full\n"
                  "  ulpscope run --kernel gemm_f32_tiled --case gemm/m=64/n=33/k=257\n"
                  "  ulpscope run --shard 2/8 --json shard2.json --resume --baseline known.toml\n"
                  "  ulpscope run --kernel my.toml --b model.safetensors:h.0.mlp.c_fc.weight",
                  o->cases.options(),
                  [o](const Invocation& invocation) { return run_kernels(*o, invocation); }};
  command.add(
      {o->cases.forms_option(),
       {"--for", &o->duration, "DURATION", "Go on with seed after seed for this long, such as 10m"},
       {"--jobs", &o->jobs, "N", "Workers for each device; by default one for each core"}});
  command.add(o->devices.options());
  command.add({{"--shard", &o->shard, "K/N", "Run one of N balanced parts; K counts from 1"},
               {"--resume", &o->resume, "", "Go on with the run that was writing these reports"},
               {"--save-repro", &o->repro_folder, "FOLDER",
                "Save each kind of failure as files to run again"},
               {"--shrink-time", &o->shrink_seconds, "SECONDS",
                "For shrinking the failures of one kernel on one device, 20 by default; or for "
                "reducing all forms"}});
  command.add(o->reports.report_options());
  command.add(o->reports.baseline_options());
  command.add(o->operands.options());
  return command;
}

}  // namespace ulpscope
