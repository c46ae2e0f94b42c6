#include "ulpscope/bench/bench.h"

#include <fmt/format.h>

#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/progress.h"
#include "ulpscope/bench/host.h"
#include "ulpscope/bench/peak.h"
#include "ulpscope/compare/diagnosis/diagnosis.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/report_options.h"
#include "ulpscope/tools/selection_options.h"

namespace ulpscope {
namespace {

struct BenchCommandOptions {
  CaseOptions cases;
  DeviceOptions devices;
  ReportOptions reports;
};

// By default, CLBlast runs beside the built-in kernels. It is timed on layers too.
std::vector<Kernel> kernels_to_time(const std::vector<std::string>& selectors) {
  std::vector<Kernel> kernels = select_kernels(selectors, operations());
  if (selectors.empty() && has_clblast()) kernels.push_back(clblast_kernel(operation("gemm")));
  if (std::ranges::count(kernels, "clblast", &Kernel::name) != 0) {
    kernels.push_back(clblast_kernel(operation("fully_connected")));
  }
  return kernels;
}

int bench(BenchCommandOptions& options, const Invocation& invocation) {
  Run run = new_run(invocation.command);
  const std::vector<Kernel> kernels = kernels_to_time(options.cases.kernels);
  Selection selection = options.cases.selection();
  const bool by_suite = options.cases.chose_suite();
  const bool by_default = !by_suite && selection.cases.empty();
  if (by_suite || by_default) {
    selection.cases =
        bench_cases(by_suite ? std::optional(selection.suite) : std::nullopt, selection.seed);
    std::erase_if(selection.cases, [&](const Case& test) {
      return std::ranges::none_of(kernels,
                                  [&](const Kernel& k) { return k.contract.op == test.op; });
    });
  }
  const Plan plan = make_plan(implementations_of(kernels), selection);
  record_plan(plan, run);
  if (by_suite) run.suite = name(selection.suite);

  Progress progress;
  const auto show = [&](size_t done, size_t total) {
    progress.show(fmt::format("{} of {} timings", done, total));
  };
  const BenchOptions settings{by_default ? 0.05 : 0, show};
  options.reports.prepare();
  Sessions sessions = options.devices.open(run, run.results);
  const ThreadPool pool = make_thread_pool();
  catch_interrupts();
  try {
    run.devices = {host_record(pool.get())};
    for (Session& session : sessions) run.devices.push_back(measure_peaks(session));
    bench_plan(plan, stations_of(sessions, kernels), settings, pool.get(), run);
    close_sessions(sessions, run.results);
  } catch (const Interrupted&) {
    warn("Interrupted.\n");
  }
  progress.clear();
  add_commands(plan, {invocation.program}, run.results);
  options.reports.publish(run, run_text(run));
  return exit_code(run);
}

}  // namespace

Command bench_command() {
  const auto o = std::make_shared<BenchCommandOptions>();
  Command command{
      "bench", "Verify kernels, then time them beside the CPU",
      "  ulpscope bench --device gpu --html speed.html\n"
      "  ulpscope bench --kernel my.toml --kernel clblast --case gemm/m=1024/n=1024/k=1024",
      o->cases.options(), [o](const Invocation& invocation) { return bench(*o, invocation); }};
  command.add(o->devices.options());
  command.add(o->reports.report_options());
  return command;
}

}  // namespace ulpscope
