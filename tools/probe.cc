#include <fmt/format.h>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/probe/kernel_probe.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/report_options.h"
#include "ulpscope/tools/selection_options.h"

namespace ulpscope {
namespace {

struct ProbeOptions {
  std::vector<std::string> kernels;
  std::string test = "gemm/m=64/n=64/k=256";
  DeviceOptions devices;
  ReportOptions reports;
};

int probe(ProbeOptions& options, const Invocation& invocation) {
  Run run = new_run(invocation.command);
  const Case test = parse_case(options.test);
  constexpr int64_t kMaxTerms = 2048;
  if (test.op->copies || test.sizes[2] > kMaxTerms) {
    throw Error(fmt::format("a probe takes a product of at most {} terms", kMaxTerms));
  }
  const std::vector<Kernel> kernels = options.kernels.empty()
                                          ? std::vector<Kernel>()
                                          : select_kernels(options.kernels, operations());
  for (const Implementation& kernel : implementations_of(kernels)) {
    if (kernel.contract.op->copies || kernel.contract.claim.accumulate == Accumulate::i32) {
      throw Error(fmt::format("{} does no floating-point arithmetic to probe", kernel.record.name));
    }
    if (!kernel.contract.fields.empty()) {
      throw Error(fmt::format("{} has a quantised factor, which cannot hold a probe's values",
                              kernel.record.name));
    }
    run.kernels.push_back(kernel.record);
  }
  options.reports.prepare();
  const ThreadPool pool = make_thread_pool();
  for (Session& session : options.devices.open(run, run.results)) {
    probe_session(session, run);
    for (const auto& subject : station_of(session, kernels)) {
      if (!subject) continue;
      if (const auto refusal = probe_kernel(*subject, test.sizes, pool.get(), run.findings)) {
        run.results.push_back(*refusal);
      }
    }
  }
  options.reports.publish(run, run_text(run));
  return exit_code(run);
}

}  // namespace

Command probe_command() {
  const auto o = std::make_shared<ProbeOptions>();
  Command command{
      "probe",
      "Find out what arithmetic devices and kernels really do",
      "  ulpscope probe --device gpu\n  ulpscope probe --kernel my.toml --json probe.json",
      {{"--kernel", &o->kernels, "NAME|FILE", "A matrix kernel to probe as well"},
       {"--case", &o->test, "CASE", "The shape to probe it at; " + o->test + " by default"}},
      [o](const Invocation& invocation) { return probe(*o, invocation); }};
  command.add(o->devices.options());
  command.add(o->reports.report_options());
  return command;
}

}  // namespace ulpscope
