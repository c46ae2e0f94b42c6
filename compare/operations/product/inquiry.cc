#include "ulpscope/compare/operations/product/inquiry.h"

#include <cmath>
#include <set>

#include "ulpscope/compare/verdict/location.h"

namespace ulpscope {

Inquiry::Inquiry(const Problem& solved, const Bound* own_bound, const Tensor& result,
                 std::span<const size_t> wrong)
    : problem(solved),
      bound(own_bound),
      got(result.matrix()),
      output_bits(bound == nullptr ? 25 : format_of(result.type).precision),
      product(as_product(solved.operands)) {
  const size_t n = got.cols;
  std::vector<size_t> telling;
  if (product.activation) {
    std::ranges::copy_if(wrong, std::back_inserter(telling), [&](size_t index) {
      const double value = got.at(index / n, index % n);
      return value != product.activation.low && value != product.activation.high;
    });
    is_clamped = telling.empty();
  }
  for (const size_t index : witnesses_among(telling.empty() ? wrong : telling)) {
    const size_t row = index / n, col = index % n;
    const double value = got.at(row, col);
    Witness w{terms_of(product, row, col),
              row,
              col,
              value,
              problem.expected.matrix().at(row, col),
              value,
              problem.sums.matrix().at(row, col)};
    if (bound != nullptr) {
      // The bound may be that of a corner, which has no rounding. Another sum has that of its own
      // size.
      const Allowance allowance = bound->at(row, col);
      const double own =
          product.activation && w.output != w.expected
              ? bound->gamma() * allowance.scale + std::ldexp(std::abs(value), 1 - output_bits)
              : 0;
      w.tolerance = std::min(std::max({allowance.total, own, bound->unit() * std::abs(value)}),
                             std::abs(value - w.output) / 16);
      w.got_sum = bound->activation().nearest_sum(value, w.expected);
    }
    size_t live_terms = 0;
    for (size_t t = 0; t < w.terms.size(); ++t) live_terms += size_t{w.terms.term(t) != 0};
    dense |= live_terms > 1;
    witnesses.push_back(std::move(w));
  }
  several = witnesses.size() > 3;
}

Cause Inquiry::first_of(std::initializer_list<KnownFault> faults,
                        const Activation& activation) const {
  for (const KnownFault& fault : faults) {
    const auto fits = [&](const Witness& w) {
      return std::abs(activation(fault.predicts(w)) - w.got) <= w.tolerance;
    };
    if (fault.applies && (!fault.predicts || all(fits))) return fault.cause;
  }
  return {};
}

double Inquiry::chance_of_a_fit() const {
  std::set<double> errors;
  double chance = 1;
  for (const Witness& w : witnesses) {
    const double error = std::abs(w.got - w.output);
    if (errors.insert(error).second && error > 0) chance *= w.tolerance / error;
  }
  return chance;
}

}  // namespace ulpscope
