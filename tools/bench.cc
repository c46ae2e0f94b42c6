#include "ulpscope/bench/bench.h"

#include <fmt/format.h>

#include "ulpscope/base/interrupt.h"
#include "ulpscope/compare/diagnosis.h"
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

int bench(BenchCommandOptions& options, const Invocation& invocation) {
  Run run = new_run(invocation.command);
  std::vector<Kernel> kernels = select_kernels(options.cases.kernels);
  if (options.cases.kernels.empty() && has_clblast()) kernels.push_back(clblast_kernel(Op::gemm));
  if (std::ranges::any_of(kernels, &Kernel::clblast))
    kernels.push_back(clblast_kernel(Op::fully_connected));

  Selection selection = options.cases.selection(run);
  Progress progress;
  BenchOptions settings{0, [&](size_t done, size_t total) {
                          progress.show(fmt::format("{} of {} timings", done, total));
                        }};
  if (selection.cases.empty()) {
    if (options.cases.chose_suite()) {
      for (const Op op : {Op::gemm, Op::fully_connected, Op::expand}) {
        for (const Sizes& sizes : suite_shapes(selection.suite, op))
          selection.cases.push_back({op, sizes, Data::normal, selection.seed});
      }
    } else {
      selection.cases = default_bench_cases(selection.seed);
      settings.patience_seconds = 0.05;
      run.suite.clear();
    }
    std::erase_if(selection.cases, [&](const Case& test) {
      return std::ranges::count(kernels, test.op, &Kernel::op) == 0;
    });
  }
  const Plan plan = make_plan(std::move(kernels), selection);
  run.plan = plan.fingerprint;
  for (const KernelRecord& record : plan.records) {
    if (run.kernel(record.name).name.empty()) run.kernels.push_back(record);
  }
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
