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
  std::string got, accumulate, rounding, inputs, partials, products, label = "files";
  bool flush = false, finite = false;

  [[nodiscard]] bool states_a_claim() const {
    return flush || finite || !(accumulate + rounding + inputs + partials + products).empty();
  }
};

template <class Enum>
Enum setting(const std::string& text, std::string_view what) {
  return text.empty() ? Enum{} : parse_name<Enum>(text, what);
}

Claim claim_of(const CompareOptions& options, Type type) {
  const Claim claim{options.accumulate.empty() ? usual_accumulator(type)
                                               : parse_accumulator(options.accumulate, type),
                    setting<Rounding>(options.rounding, "rounding"),
                    setting<Inputs>(options.inputs, "input format"),
                    setting<Partials>(options.partials, "type of partials"),
                    setting<Products>(options.products, "type of products"),
                    options.finite};
  require_claim_fits(claim, type);
  return claim;
}

int compare(CompareOptions& options, const Invocation& invocation) {
  const Operands operands = options.operands.read();
  Case test{operands.op, sizes_of(operands), Data::given};
  if (operands.alpha != 1) test.alpha = operands.alpha;
  if (operands.beta != 0) test.beta = operands.beta;
  const Tensor got = options.operands.read_output(operands, options.got);
  const Claim claim = claim_of(options, operands.tensors[0].type);
  options.reports.prepare();

  const ThreadPool pool = make_thread_pool();
  const Verdict verdict = check(operands, got,
                                {.claim = claim,
                                 .flush = options.flush,
                                 .pool = pool.get(),
                                 .usual_claims = !options.states_a_claim()});
  Run run = new_run(invocation.command);
  Result& result = run.results.emplace_back(
      Result{to_string(test), printable(options.got), printable(options.label)});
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
       {"--accumulate", &o->accumulate, "TYPE",
        "The claim: sums in f32 or f16. With no claim, the usual ones are tried"},
       {"--rounding", &o->rounding, "MODE",
        "The claim: nearest, truncate as tensor cores do, or toward_zero"},
       {"--inputs", &o->inputs, "FORMAT", "The claim: inputs narrowed to f16, bf16 or tf32"},
       {"--partials", &o->partials, "TYPE",
        "The claim: parts of a split sum stored as f16 or bf16"},
       {"--products", &o->products, "TYPE", "The claim: each product rounded to f16"},
       {"--finite", &o->finite, "", "The claim: nothing is promised of infinities or NaNs"},
       {"--flush", &o->flush, "", "The claim: subnormals may count as zero"},
       {"--label", &o->label, "TEXT", "Where the result came from; the device in reports"}});
  command.add(o->reports.report_options());
  return command;
}

}  // namespace ulpscope
