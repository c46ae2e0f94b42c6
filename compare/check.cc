#include "ulpscope/compare/check.h"
#include "ulpscope/base/float_mode.h"

#include "ulpscope/compare/verdict/judge.h"

namespace ulpscope {

Verdict check(const Operands& operands, const Tensor& got, const CheckOptions& options) {
  const StandardFloats standard;
  require_output_fits(operands, got);
  // Integer operands need no claim, and so may keep the default.
  if (!is_integer(got.type)) require_accumulator(options.claim.accumulate, got.type);
  return judge(solve(operands, options.pool), {options.claim, options.flush, options.flush}, got,
               options.pool, {.thorough = true});
}

}  // namespace ulpscope
