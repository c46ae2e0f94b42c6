#include <fmt/format.h>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/check.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/stated_claim.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tools/operand_options.h"
#include "ulpscope/tools/report_options.h"

namespace ulpscope {
namespace {

struct CompareOptions {
  OperandOptions operands;
  ReportOptions reports;
  StatedClaim claim;
  std::string got, label = "files";
};

int compare(CompareOptions& options, const Invocation& invocation) {
  const Operands operands = options.operands.read();
  Case test{operands.op, sizes_of(operands), Data::given};
  if (operands.alpha != 1) test.alpha = operands.alpha;
  if (operands.beta != 0) test.beta = operands.beta;
  const Tensor got = options.operands.read_output(operands, options.got);
  const Claim claim = options.claim.parse(operands.tensors[0].type);
  options.reports.prepare();

  const ThreadPool pool = make_thread_pool();
  const Verdict verdict = check(operands, got,
                                {.claim = claim,
                                 .flush = options.claim.flush,
                                 .pool = pool.get(),
                                 .usual_claims = options.claim.empty()});
  Run run = new_run(invocation.command);
  Result& result =
      run.results.emplace_back(result_for(test, printable(options.got), printable(options.label)));
  conclude(result, verdict);
  if (verdict.failed()) result.command = run.command;
  run.devices = {{result.device}};
  run.kernels = {{.name = result.kernel, .claim = describe(verdict.claim.value_or(claim))}};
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
       {"--accumulate", &o->claim.accumulate, "TYPE",
        "The claim: sums in f32, f22 or f16. With no claim, the usual ones are tried"},
       {"--rounding", &o->claim.rounding, "MODE",
        "The claim: nearest, truncate as tensor cores do, or toward_zero"},
       {"--inputs", &o->claim.inputs, "FORMAT", "The claim: inputs narrowed to f16, bf16 or tf32"},
       {"--partials", &o->claim.partials, "TYPE",
        "The claim: parts of a split sum stored as f16 or bf16"},
       {"--products", &o->claim.products, "TYPE", "The claim: each product rounded to f16"},
       {"--finite", &o->claim.finite, "", "The claim: nothing is promised of infinities or NaNs"},
       {"--flush", &o->claim.flush, "", "The claim: subnormals may count as zero"},
       {"--label", &o->label, "TEXT", "Where the result came from; the device in reports"}});
  command.add(o->reports.report_options());
  return command;
}

}  // namespace ulpscope
