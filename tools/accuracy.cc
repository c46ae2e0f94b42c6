#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/progress.h"
#include "ulpscope/bench/bench.h"
#include "ulpscope/bench/host.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/report_options.h"
#include "ulpscope/tools/selection_options.h"

namespace ulpscope {
namespace {

struct AccuracyOptions {
  CaseOptions cases;
  DeviceOptions devices;
  ReportOptions reports;
  bool speed = false;
};

// m, n and k: ever longer sums, and then other shapes at one length.
constexpr Sizes kShapes[] = {
    make_sizes({32, 64, 16}),     make_sizes({32, 64, 64}),   make_sizes({32, 64, 256}),
    make_sizes({32, 64, 1024}),   make_sizes({32, 64, 4096}), make_sizes({32, 64, 16384}),
    make_sizes({1, 1024, 1024}),  make_sizes({8, 512, 1024}), make_sizes({512, 8, 1024}),
    make_sizes({128, 128, 1024}), make_sizes({67, 35, 1023})};
constexpr Sizes kTimedShape = make_sizes({256, 256, 256});

// Of the built-in kernels, only those that round.
std::vector<Kernel> kernels_to_measure(const std::vector<std::string>& selectors) {
  std::vector<Kernel> kernels = select_kernels(selectors, operations());
  std::erase_if(kernels, [&](const Kernel& kernel) {
    const bool rounds =
        !kernel.contract.op->copies && kernel.contract.claim.accumulate != Accumulate::i32;
    if (!rounds && !selectors.empty()) {
      throw Error(fmt::format("{} never rounds; check it with 'ulpscope run'", kernel.name));
    }
    return !rounds;
  });
  return kernels;
}

std::vector<Case> cases_for(std::span<const Kernel> kernels, std::span<const Sizes> shapes,
                            std::initializer_list<Data> kinds, uint64_t seed) {
  std::vector<Case> cases;
  for (const Kernel& kernel : kernels) {
    if (std::ranges::count(cases, kernel.contract.op, &Case::op) != 0) continue;
    for (const Sizes& sizes : shapes) {
      for (const Data data : kinds) cases.push_back({kernel.contract.op, sizes, data, seed});
    }
  }
  return cases;
}

int measure_accuracy(AccuracyOptions& options, const Invocation& invocation) {
  Run run = new_run(invocation.command);
  const std::vector<Kernel> kernels = kernels_to_measure(options.cases.kernels);
  Selection selection = options.cases.selection();
  if (selection.cases.empty() && !options.cases.chose_suite()) {
    selection.cases = cases_for(kernels, kShapes, {Data::normal, Data::positive}, selection.seed);
  }
  const Plan plan = make_plan(implementations_of(kernels), selection);
  record_plan(plan, run);
  selection.cases = cases_for(kernels, {&kTimedShape, 1}, {Data::normal}, selection.seed);
  const Plan timed = options.speed ? make_plan(plan.kernels, selection) : Plan{};
  options.reports.prepare();

  std::vector<Result> lost_drivers;
  Sessions sessions = options.devices.open(run, lost_drivers);
  std::vector<Station> stations = stations_of(sessions, kernels);
  const ThreadPool pool = make_thread_pool();
  catch_interrupts();
  Progress progress;
  size_t finished = 0, failed = 0;
  const auto count = [&](const Result& result, size_t left) {
    failed += size_t{is_failure(result.status)};
    ++finished;
    progress.show_cases(finished, finished + left, failed);
  };
  Campaign campaign{{generated_problems(pool.get()), count}};
  campaign.diagnosis.program = invocation.program;
  // What needs the devices, but no diagnosis.
  campaign.close = [&](std::vector<Result>& results) {
    for (Session& session : sessions) {
      progress.show("probing " + session.device().name);
      probe_session(session, run);
    }
    if (options.speed) run.devices.push_back(host_record(pool.get()));
    const auto show = [&](size_t done, size_t total) {
      progress.show(fmt::format("{} of {} timings", done, total));
    };
    bench_plan(timed, stations, {.progress = show}, pool.get(), run);
    close_sessions(sessions, results);
  };
  conduct(plan, stations, campaign, pool.get(), run);
  progress.clear();
  std::ranges::move(lost_drivers, std::back_inserter(run.results));
  options.reports.publish(run, run_text(run));
  return exit_code(run);
}

}  // namespace

Command accuracy_command() {
  const auto o = std::make_shared<AccuracyOptions>();
  Command command{
      "accuracy", "Report the error of kernels on each device, side by side",
      "  ulpscope accuracy --html accuracy.html --markdown accuracy.md\n"
      "  ulpscope accuracy --kernel my.toml --kernel gemm_f32_tuned --speed --html a.html",
      o->cases.options(),
      [o](const Invocation& invocation) { return measure_accuracy(*o, invocation); }};
  command.add({{"--speed", &o->speed, "", "Also time each kernel, at 256 cubed"}});
  command.add(o->devices.options());
  command.add(o->reports.report_options());
  return command;
}

}  // namespace ulpscope
