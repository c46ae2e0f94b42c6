#include "ulpscope/bench/bench.h"

#include <fmt/format.h>

#include "ulpscope/base/interrupt.h"
#include "ulpscope/compare/diagnosis/diagnosis.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/progress.h"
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
  std::vector<Kernel> kernels = select_kernels(selectors);
  if (selectors.empty() && has_clblast()) kernels.push_back(clblast_kernel(Op::gemm));
  if (std::ranges::any_of(kernels, &Kernel::clblast)) {
    kernels.push_back(clblast_kernel(Op::fully_connected));
  }
  return kernels;
}

// A suite lends only its shapes, since other data would take no other time.
std::vector<Case> suite_shapes_as_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (size_t i = 0; i < names_of(Op{}).size(); ++i) {
    const auto op = static_cast<Op>(i);
    for (const Sizes& sizes : suite_shapes(selection.suite, op)) {
      cases.push_back({op, sizes, Data::normal, selection.seed});
    }
  }
  return cases;
}

int bench(BenchCommandOptions& options, const Invocation& invocation) {
  Run run = new_run(invocation.command);
  std::vector<Kernel> kernels = kernels_to_time(options.cases.kernels);
  Selection selection = options.cases.selection();
  const bool by_suite = options.cases.chose_suite();
  const bool by_default = !by_suite && selection.cases.empty();
  if (by_suite || by_default) {
    selection.cases =
        by_suite ? suite_shapes_as_cases(selection) : default_bench_cases(selection.seed);
    std::erase_if(selection.cases, [&](const Case& test) {
      return std::ranges::count(kernels, test.op, &Kernel::op) == 0;
    });
  }
  const Plan plan = make_plan(std::move(kernels), selection);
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
    bench_plan(plan, sessions, settings, pool.get(), run);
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
