#include "ulpscope/compare/probe/laboratory.h"

#include <algorithm>
#include <cmath>

namespace ulpscope {

Laboratory::Laboratory(Subject& subject, const Case& test, pthreadpool_t pool)
    : subject_(subject), test_(test), pool_(pool), recipe_(recipe_of(subject.contract(), test)) {
  const Format a = kept_format(recipe_.types[0], recipe_.claim),
               b = kept_format(recipe_.types[1], recipe_.claim);
  const Format sums = accumulator_format(recipe_.claim);
  a_range_ = {std::max(a.min_exponent, -40), std::min(std::ilogb(a.max), 40)};
  top_ = std::min({a_range_.second + std::ilogb(b.max), std::ilogb(sums.max) - 1, 50});
  least_ = std::max({a_range_.first + b.min_exponent, sums.min_exponent,
                     format_of(subject.contract().operands.back().type).min_exponent, -30});
}

Term Laboratory::term(size_t t, double factor, int exponent) const {
  const int b_top = std::ilogb(kept_format(recipe_.types[1], recipe_.claim).max);
  const int b_least = kept_format(recipe_.types[1], recipe_.claim).min_exponent;
  const int in_b = std::clamp(exponent - std::clamp(exponent / 2, a_range_.first, a_range_.second),
                              b_least, b_top);
  return {t, std::ldexp(factor, exponent - in_b), std::ldexp(1.0, in_b)};
}

std::vector<double> Laboratory::run(const std::vector<Experiment>& experiments) {
  const size_t batch = std::min(test_.sizes[0], test_.sizes[1]);
  std::vector<double> sums;
  while (sums.size() < experiments.size()) {
    const auto now = std::span(experiments)
                         .subspan(sums.size(), std::min(batch, experiments.size() - sums.size()));
    const auto source = [&](const Recipe&) {
      return std::make_shared<const Problem>(solve(operands_for(now), pool_));
    };
    const Trial trial = try_case(subject_, test_, source, pool_);
    if (trial.got.empty()) throw CannotRun{trial.result};
    for (size_t i = 0; i < now.size(); ++i) {
      sums.push_back(trial.got.matrix().at(i, i) / recipe_.alpha);
    }
  }
  return sums;
}

Operands Laboratory::operands_for(std::span<const Experiment> experiments) const {
  Operands operands = generate(recipe_, pool_);
  for (const Tensor& tensor : operands.tensors) {
    if (!tensor.empty()) std::ranges::fill(tensor.bytes(), std::byte{});
  }
  const Product product = as_product(operands);
  const auto set = [&](size_t side, const MatrixView& lines, size_t line, size_t t, double value) {
    store_bits(operands.tensors[side].data(), lines.type,
               line * lines.row_stride + t * lines.col_stride, encode(lines.type, value));
  };
  for (size_t i = 0; i < experiments.size(); ++i) {
    const auto put = [&](size_t t, const Term& term) {
      set(0, product.a, i, t, term.a);
      set(1, product.b.transposed(), i, t, term.b);
    };
    for (size_t t = 0; t < k(); ++t) put(t, experiments[i].background);
    for (const Term& term : experiments[i].terms) put(term.t, term);
  }
  return operands;
}

}  // namespace ulpscope
