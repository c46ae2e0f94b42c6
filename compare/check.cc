#include "ulpscope/compare/check.h"

namespace ulpscope {

Verdict check(const Operands& operands, const Tensor& got, const CheckOptions& options) {
  require_output_fits(operands, got);
  if (options.claim.accumulate == Accumulate::i32 && !is_integer(got.type)) {
    throw Error("only integer operands accumulate in i32");
  }
  return judge(solve(operands, options.pool), {options.claim, options.flush, options.flush}, got,
               options.pool, {.thorough = true});
}

}  // namespace ulpscope
