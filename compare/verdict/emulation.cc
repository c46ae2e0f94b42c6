#include "ulpscope/compare/verdict/emulation.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/reference/numbers.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

using Twist = Form::Twist;

constexpr size_t kMaxLanes = 256;
// Contiguous parts. A sum that starts from the addend is only ever split in this way.
constexpr Form kSplits[] = {{2, Twist::split},
                            {8, Twist::split},
                            {kMaxParts, Twist::split},
                            {kMaxParts, Twist::addend_first}};

// Rounds, and keeps account of the error to expect: a rounding to nearest is off by anything within
// half a step, and truncations lean one way.
class Rounder {
 public:
  Rounder(int precision, bool truncate)
      : precision_(precision), truncate_(truncate), epsilon_(std::ldexp(2.0, -precision)) {}

  // `weight` is what the value will be multiplied by.
  double operator()(double value, double weight) {
    const double rounded = round_bits(value, precision_, truncate_);
    const double step = binade(value) * std::abs(weight);
    steps_ += step;
    squares_ += step * step;
    return rounded;
  }

  [[nodiscard]] double spread() const {
    return epsilon_ * std::sqrt(squares_ / (truncate_ ? 3 : 12));
  }
  [[nodiscard]] double lean() const { return truncate_ ? epsilon_ * steps_ / 4 : 0; }

 private:
  int precision_;
  bool truncate_;
  double epsilon_, steps_ = 0, squares_ = 0;
};

}  // namespace

Sources sources_of(const Product& product, size_t row) {
  if (product.stack.axes.empty()) return {row, 0};
  const size_t m = product.rows();
  return {product.stack.source(0, row / m) * m + row % m, product.stack.source(1, row / m)};
}

Terms terms_of(const Product& product, size_t row, size_t col) {
  return terms_of(product, row, col, sources_of(product, row));
}

Terms terms_of(const Product& product, size_t row, size_t col, Sources sources) {
  const size_t k = product.a.cols;
  Terms terms{std::vector<double>(k),
              std::vector<double>(k),
              product.alpha,
              product.beta,
              product.beta != 0 ? product.c.at(row, col) : 0,
              product.has_bias() ? product.spread_bias().at(row % product.rows(), col) : 0};
  product.a.read_run(sources.a_row, 0, terms.a);
  product.b.transposed().read_run(col, sources.b_matrix * k, terms.b);
  return terms;
}

Terms parts_of(const Product& product, size_t row, size_t col) {
  Terms terms = terms_of(product, row, col);
  if (!product.is_quantised()) return terms;
  Product second = product;
  second.a = product.a.read_as(Reading::offset);
  second.b = product.b.read_as(Reading::offset);
  const Terms offsets = terms_of(second, row, col);
  const auto split = [&](const MatrixView& factor, auto own, auto other) {
    if (!factor.window || !factor.window.source->form.has_offset()) return;
    for (size_t t = 0, count = terms.size(); t < count; ++t) {
      const double offset = (offsets.*own)[t % offsets.size()], partner = (terms.*other)[t];
      (terms.*own)[t] -= offset;
      (terms.*own).push_back(offset);
      (terms.*other).push_back(partner);
    }
  };
  split(product.a, &Terms::a, &Terms::b);
  split(product.b, &Terms::b, &Terms::a);
  return terms;
}

std::span<const Form> legal_forms(const Claim& claim) {
  static const std::vector<Form> kForms = [] {
    std::vector<Form> forms{{}};
    for (const Twist twist : {Twist::addend_first, Twist::reversed, Twist::unfused,
                              Twist::alpha_on_a, Twist::alpha_on_b, Twist::round_inputs}) {
      forms.push_back({1, twist});
    }
    for (const size_t lanes : {2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128, int{kMaxLanes}}) {
      forms.push_back({lanes});
    }
    forms.insert(forms.end(), std::begin(kSplits), std::end(kSplits));
    return forms;
  }();
  // Contiguous parts make less error than the plain loop, unless they are stored.
  return std::span(kForms).first(kForms.size() - (partial_format(claim) ? 0 : std::size(kSplits)));
}

Emulated emulate(const Terms& terms, const Arithmetic& arithmetic, const Form& form) {
  const Claim& claim = arithmetic.claim;
  const auto rounder = [&](const Format& format) {
    return Rounder(format.precision, arithmetic.rounds_toward_zero(format));
  };
  const Format accumulator = accumulator_format(claim);
  const std::optional<Format> partials = partial_format(claim), products = product_format(claim);
  Rounder round = rounder(accumulator), round_part = rounder(partials.value_or(accumulator)),
          round_term = rounder(products.value_or(accumulator));
  const auto store = [&](double value, double weight) {
    return partials ? round_part(value, weight) : value;
  };
  const int kept = kept_format(Type::f32, claim).precision;
  Rounder narrow(kept, form.twist != Twist::round_inputs);
  const auto input = [&](double value, double weight) {
    return round_bits(value, kept, true) == value ? value : narrow(value, weight);
  };
  const double alpha = input(terms.alpha, 0);
  double addend = round(input(terms.beta, terms.c) * input(terms.c, terms.beta), 1);
  if (terms.bias != 0) addend = round(addend + input(terms.bias, 1), 1);

  // A sum that starts from the addend has alpha in each term.
  const bool addend_first = form.twist == Twist::addend_first;
  const bool on_a = addend_first || form.twist == Twist::alpha_on_a;
  const bool on_b = form.twist == Twist::alpha_on_b;
  const double weight = on_a || on_b ? 1 : alpha;
  double sums[kMaxLanes];
  std::fill_n(sums, form.lanes, 0.0);
  sums[0] = addend_first ? addend : 0;
  const bool splits = form.twist == Twist::split || (addend_first && form.lanes > 1);
  const bool rounds_terms = products || form.twist == Twist::unfused;
  for (size_t i = 0, lane = 0; i < terms.size();
       ++i, lane = lane + 1 == form.lanes ? 0 : lane + 1) {
    if (splits) lane = i * form.lanes / terms.size();
    const size_t t = form.twist == Twist::reversed ? terms.size() - 1 - i : i;
    double a = input(terms.a[t], alpha * terms.b[t]), b = input(terms.b[t], alpha * terms.a[t]);
    if (on_a && alpha != 1) a = round(alpha * a, b);
    if (on_b && alpha != 1) b = round(alpha * b, a);
    const double term = rounds_terms ? round_term(a * b, weight) : a * b;
    if (term != 0) sums[lane] = round(sums[lane] + term, weight);
  }
  double sum = store(sums[0], weight);
  for (size_t lane = 1; lane < form.lanes; ++lane) {
    if (lane >= terms.size() && sums[lane] == 0) continue;
    sum = round(sum + store(sums[lane], weight), weight);
    if (form.lanes <= kMaxParts) sum = store(sum, weight);
  }
  if (weight != 1) sum = store(round(weight * sum, 1), 1);
  if (!addend_first && addend != 0) sum = store(round(sum + addend, 1), 1);
  const double spread = std::hypot(std::hypot(round.spread(), narrow.spread()), round_part.spread(),
                                   round_term.spread());
  return {sum, std::max(spread, round.lean() + round_part.lean() + round_term.lean())};
}

}  // namespace ulpscope
