#include <fmt/format.h>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/check.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/operand_options.h"
#include "ulpscope/tools/report_options.h"

namespace ulpscope {
namespace {

struct CompareOptions {
  OperandOptions operands;
  ReportOptions reports;
  std::string got, accumulate, rounding = "nearest", inputs = "stored", label = "files";
  bool flush = false;
};

Claim claim_of(const CompareOptions& options, Type type) {
  return {options.accumulate.empty() ? usual_accumulator(type)
                                     : parse_accumulator(options.accumulate, type),
          parse_name<Rounding>(options.rounding, "rounding"),
          parse_name<Inputs>(options.inputs, "input format")};
}

int compare(CompareOptions& options, const Invocation& invocation) {
  const Operands operands = options.operands.read();
  Case test{operands.op, sizes_of(operands), Data::given};
  if (operands.alpha != 1) test.alpha = operands.alpha;
  if (operands.beta != 0) test.beta = operands.beta;
  const Tensor got = options.operands.read_output(operands.op, options.got);
  const Claim claim = claim_of(options, operands.tensors[0].type);
  options.reports.prepare();

  const ThreadPool pool = make_thread_pool();
  const Verdict verdict =
      check(operands, got, {.claim = claim, .flush = options.flush, .pool = pool.get()});
  Run run = new_run(invocation.command);
  Result& result = run.results.emplace_back(
      Result{to_string(test), printable(options.got), printable(options.label)});
  conclude(result, verdict);
  if (!verdict.passed()) result.command = run.command;
  run.devices = {{result.device}};
  run.kernels = {{.name = result.kernel, .claim = describe(claim)}};
  options.reports.publish(run, verdict_text(verdict));
  return exit_code(run);
}

}  // namespace

Command compare_command() {
  const auto o = std::make_shared<CompareOptions>();
  Command command{
      "compare", "Judge a result that was made anywhere; needs no OpenCL",
      "  ulpscope compare --op gemm --a a.npy --b b.npy --got c.npy\n"
      "  ulpscope compare --input x.npy --weights model.safetensors:fc.weight --got y.npy \\\n"
      "      --rounding truncate --html report.html",
      o->operands.options(), [o](const Invocation& invocation) { return compare(*o, invocation); }};
  command.add(
      {{"--got", &o->got, "FILE", "The result to judge", true},
       {"--accumulate", &o->accumulate, "TYPE", "The claim: sums in f32 (the default) or f16"},
       {"--rounding", &o->rounding, "MODE",
        "The claim: nearest (the default), or truncate as on tensor cores"},
       {"--inputs", &o->inputs, "FORMAT", "The claim: inputs narrowed to f16, bf16 or tf32"},
       {"--flush", &o->flush, "", "The claim: subnormals may count as zero"},
       {"--label", &o->label, "TEXT", "Where the result came from; the device in reports"}});
  command.add(o->reports.report_options());
  return command;
}

}  // namespace ulpscope
