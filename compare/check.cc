#include "ulpscope/compare/check.h"

#include "ulpscope/base/float_mode.h"
#include "ulpscope/compare/stated_claim.h"
#include "ulpscope/compare/verdict/remedy.h"

namespace ulpscope {

Verdict check(const Operands& given, const Tensor& got, const CheckOptions& options) {
  const StandardFloats standard;
  const Operands operands = oriented(given);
  require_output_fits(operands, got);
  // Integer operands need no claim, and so may keep the default.
  if (!is_integer(got.type)) require_claim_fits(options.claim, got.type);
  const Problem problem = solve(operands, options.pool);
  std::vector<Arithmetic> tried{{options.claim, options.flush, options.flush}};
  if (options.usual_claims && problem.rounds() && options.claim.rounding == Rounding::nearest) {
    const Product product = as_product(operands);
    if (suits_tensor_cores(stored_type(product.a), stored_type(product.b))) {
      tried.emplace_back(tried[0]).claim.rounding = Rounding::truncate;
    }
  }
  for (size_t i = 0; options.brief && i < tried.size(); ++i) {
    Verdict verdict = judge(problem, tried[i], got, options.pool);
    if (verdict.passed()) return verdict;
    if (!verdict.failed()) break;
  }
  return judge_by_any(problem, tried, got, options.pool);
}

}  // namespace ulpscope
