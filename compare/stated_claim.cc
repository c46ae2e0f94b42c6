#include "ulpscope/compare/stated_claim.h"

namespace ulpscope {
namespace {

template <class Enum>
Enum setting(const std::string& text, std::string_view what) {
  return text.empty() ? Enum{} : parse_name<Enum>(text, what);
}

}  // namespace

bool StatedClaim::empty() const {
  return !flush && !finite && (accumulate + rounding + inputs + partials + products).empty();
}

Claim StatedClaim::parse(Type operands) const {
  const Claim claim{
      accumulate.empty() ? usual_accumulator(operands) : parse_accumulator(accumulate, operands),
      setting<Rounding>(rounding, "rounding"),
      setting<Inputs>(inputs, "input format"),
      setting<Partials>(partials, "type of partials"),
      setting<Products>(products, "type of products"),
      finite};
  require_claim_fits(claim, operands);
  return claim;
}

}  // namespace ulpscope
