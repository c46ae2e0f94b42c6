// The faults of a product. Each predicts values, and the first that predicts a spread of the wrong
// ones is the cause.
#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "ulpscope/compare/operations/product/product.h"
#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/cut_inputs.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/compare/verdict/location.h"

namespace ulpscope {
namespace {

struct Witness {
  Terms terms;
  double got, expected, tolerance;
  size_t row, col;

  [[nodiscard]] double addend() const { return terms.beta * terms.c; }
  [[nodiscard]] double sum() const { return expected - addend(); }
};

using Prediction = std::function<double(const Witness&)>;

struct KnownFault {
  Cause cause;
  bool applies;
  Prediction predicts = {};  // Without one, it is enough that it applies.
};

// The result if each factor had been changed first.
template <class ChangeA = std::identity, class ChangeB = std::identity>
double sum_of(const Terms& terms, ChangeA change_a = {}, ChangeB change_b = {}) {
  double sum = 0;
  for (size_t t = 0; t < terms.size(); ++t) sum += change_a(terms.a[t]) * change_b(terms.b[t]);
  return terms.alpha * sum + terms.beta * terms.c;
}

auto normal_part(Type type) {
  const double least = is_integer(type) ? 0 : format_of(type).min_normal();
  return [least](double x) { return std::abs(x) < least ? 0 : x; };
}

double in_halfs_range(double x) {
  return std::abs(x) > format_of(Type::f16).max ? x * kInfinity : x;
}

class Inquiry {
 public:
  Inquiry(const Problem& problem, const Bound* bound, const Tensor& got,
          std::span<const size_t> wrong)
      : problem_(problem),
        bound_(bound),
        output_bits_(bound == nullptr ? 25 : format_of(got.type).precision),
        product_(as_product(problem.operands)),
        has_bias_(!problem.operands.op->has_scalars) {
    for (const size_t index : witnesses_among(wrong)) {
      const size_t row = index / product_.b.cols, col = index % product_.b.cols;
      Witness w{terms_of(product_, row, col),
                got.matrix().at(row, col),
                problem.expected.matrix().at(row, col),
                0,
                row,
                col};
      if (bound != nullptr) {
        const double rounding =
            std::max(bound->at(w.row, w.col).total, bound->unit() * std::abs(w.got));
        w.tolerance = std::min(rounding, std::abs(w.got - w.expected) / 16);
      }
      size_t live_terms = 0;
      for (size_t t = 0; t < w.terms.size(); ++t) live_terms += size_t{w.terms.term(t) != 0};
      dense_ |= live_terms > 1;
      witnesses_.push_back(std::move(w));
    }
    several_ = witnesses_.size() > 3;
  }

  [[nodiscard]] Cause cause() const {
    if (!all([](const Witness& w) { return std::isfinite(w.got - w.expected); })) return specials();
    for (const auto family : {&Inquiry::values, &Inquiry::terms, &Inquiry::cuts, &Inquiry::sums}) {
      if (Cause found = (this->*family)()) return found;
    }
    return {};
  }

 private:
  template <class Test>
  [[nodiscard]] bool all(Test test) const {
    return std::ranges::all_of(witnesses_, test);
  }

  [[nodiscard]] Cause first_of(std::initializer_list<KnownFault> faults) const {
    for (const KnownFault& fault : faults) {
      const auto fits = [&](const Witness& w) {
        return std::abs(fault.predicts(w) - w.got) <= w.tolerance;
      };
      if (fault.applies && (!fault.predicts || all(fits))) return fault.cause;
    }
    return {};
  }

  [[nodiscard]] Cause specials() const {
    const Magnitudes& lines = problem_.magnitudes;
    const bool finite_inputs = std::ranges::all_of(lines.rows, &Line::finite) &&
                               std::ranges::all_of(lines.cols, &Line::finite);
    const bool new_nans =
        all([](auto& w) { return std::isnan(w.got) && std::isfinite(w.expected); });
    // Processors differ in the NaN that they make, so the data must show that half would make one.
    const bool overflows =
        !all([](auto& w) { return !std::isinf(w.got); }) ||
        (new_nans && all([](auto& w) {
           return !std::isfinite(sum_of(w.terms, in_halfs_range, in_halfs_range));
         }));
    return first_of(
        {{{Fault::infinity_to_nan},
          all([](auto& w) { return std::isinf(w.expected) && std::isnan(w.got); })},
         {{Fault::specials_lost}, all([](auto& w) { return !std::isfinite(w.expected); })},
         {{Fault::specials_spread}, !finite_inputs},
         {{Fault::overflow}, overflows},
         {{Fault::read_early_or_outside}, new_nans && has_bias_},
         {{Fault::c_read_or_outside}, new_nans && product_.beta == 0},
         {{Fault::read_outside, {"an input"}}, new_nans}});
  }

  // Square operands hide a mistake in their order from every check of shapes.
  [[nodiscard]] KnownFault product_of(Cause cause, const MatrixView& left,
                                      const MatrixView& right) const {
    const Product other{left, right, product_.c, product_.alpha, product_.beta};
    return {std::move(cause),
            dense_ && left.rows == product_.a.rows && left.cols == right.rows &&
                right.cols == product_.b.cols,
            [other](auto& w) { return sum_of(terms_of(other, w.row, w.col)); }};
  }

  [[nodiscard]] Cause values() const {
    const MatrixView &a = product_.a, &b = product_.b;
    const Names names = problem_.operands.op->operands;
    const std::string addend = has_bias_ ? "the bias" : "beta * C";
    const bool adds = product_.beta != 0;
    const bool sizable = all([](auto& w) { return std::abs(w.got) > 1e-30; });
    const bool negative = witnesses_.size() > 8 && all([](auto& w) { return w.expected < 0; });
    double step = kInfinity;  // Of the differences.
    for (const Witness& w : witnesses_)
      step = std::min(step, quantum(std::abs(w.got - w.expected)));
    return first_of(
        {{{Fault::addend_missing, {addend}}, adds, &Witness::sum},
         {{Fault::addend_doubled, {addend}}, adds, [](auto& w) { return w.expected + w.addend(); }},
         {{Fault::c_unwritten},
          adds && product_.beta != 1 && dense_ && sizable,
          [](auto& w) { return w.terms.c; }},
         {{Fault::beta_ignored}, adds, [](auto& w) { return w.sum() + w.terms.c; }},
         {{Fault::alpha_scales_c},
          adds,
          [](auto& w) { return w.sum() + w.terms.alpha * w.addend(); }},
         {{Fault::alpha_ignored},
          true,
          [](auto& w) { return w.sum() / w.terms.alpha + w.addend(); }},
         {{Fault::flushed},
          true,
          [&](auto& w) {
            return normal_part(Type::f32)(
                sum_of(w.terms, normal_part(a.type), normal_part(b.type)));
          }},
         {{.fault = Fault::low_bits_only, .x = std::logb(step)},
          is_integer(a.type) && several_ && step >= 256},
         {{negative ? Fault::relu : Fault::zeros}, dense_, [](auto&) { return 0.0; }},
         product_of({Fault::transposed, {"the output"}}, b.transposed(), a.transposed()),
         product_of({Fault::transposed, {std::string(names[1])}}, a, b.transposed()),
         product_of({Fault::transposed, {std::string(names[0])}}, a.transposed(), b),
         product_of({Fault::swapped}, b, a)});
  }

  // That a prediction which is merely of the right size passes. Equal errors count once.
  [[nodiscard]] double chance_of_a_fit() const {
    std::set<double> errors;
    double chance = 1;
    for (const Witness& w : witnesses_) {
      const double error = std::abs(w.got - w.expected);
      if (errors.insert(error).second && error > 0) chance *= w.tolerance / error;
    }
    return chance;
  }

  [[nodiscard]] Cause terms() const {
    const size_t k = product_.a.cols;
    const auto lost = [&](size_t t) -> KnownFault {
      const Fault fault = t + 1 == k ? Fault::last_term_lost
                          : t == 0   ? Fault::first_term_lost
                                     : Fault::term_lost;
      return {
          {fault, {}, 0, double(t)}, true, [t](auto& w) { return w.expected - w.terms.term(t); }};
    };
    const auto doubled = [](size_t t) -> KnownFault {
      return {{Fault::term_doubled, {}, 0, double(t)}, true, [t](auto& w) {
                return w.expected + w.terms.term(t);
              }};
    };
    std::vector<double> tails(witnesses_.size()), heads(witnesses_.size());
    const auto without = [&](const std::vector<double>& sums) {
      return [&](const Witness& w) { return w.expected - sums[&w - witnesses_.data()]; };
    };
    // Each step tries six faults. Among enough of them, one would fit a few outputs by chance.
    const double most_steps = 0.05 / (6 * chance_of_a_fit());
    Cause found;
    for (size_t count = 1; !found && count < k && dense_ && double(count) <= most_steps; ++count) {
      for (size_t i = 0; i < witnesses_.size(); ++i) {
        tails[i] += witnesses_[i].terms.term(k - count);
        heads[i] += witnesses_[i].terms.term(count - 1);
      }
      found = first_of(
          {lost(k - count),
           doubled(k - count),
           lost(count - 1),
           doubled(count - 1),
           {{Fault::tail_lost, {}, 0, double(k - count), double(count)}, true, without(tails)},
           {{Fault::head_lost, {}, 0, double(count)}, true, without(heads)}});
    }
    return found;
  }

  [[nodiscard]] Cause cuts() const {
    for (int bits = 23; bits > 1; --bits) {
      for (const bool truncate : {false, true}) {
        const auto cut = [&](double x) { return round_bits(x, bits, truncate); };
        if (Cause found =
                first_of({{{Fault::addend_cut, {has_bias_ ? "the bias" : "C"}, bits},
                           several_,
                           [&](auto& w) { return w.sum() + w.terms.beta * cut(w.terms.c); }},
                          {{Fault::scalars_cut, {}, bits}, several_, [&](auto& w) {
                             return w.sum() / w.terms.alpha * cut(w.terms.alpha) +
                                    cut(w.terms.beta) * w.terms.c;
                           }}})) {
          return found;
        }
      }
    }
    if (bound_ == nullptr) return {};
    std::vector<SampledOutput> outputs;
    for (const Witness& w : witnesses_)
      outputs.push_back({w.row, w.col, w.got, w.expected, 0, 0, 0, w.tolerance});
    const CutInputs cut = detect_cut_inputs(product_, bound_->arithmetic(), outputs, nullptr);
    // With one term, cutting a factor and cutting the product look the same.
    return first_of(
        {{{dense_ ? Fault::inputs_cut : Fault::values_cut, {}, cut.bits}, cut.explains}});
  }

  [[nodiscard]] Cause sums() const {
    double widest = 1;
    for (const Witness& w : witnesses_)
      widest = std::max(widest, std::abs(w.got) / quantum(std::abs(w.got)));
    const int bits = std::ilogb(widest) + 1;
    const bool near = all([&](const Witness& w) {
      return std::abs(w.got - w.expected) <
             std::ldexp(std::abs(w.expected), -bits) * double(w.terms.size() + 1);
    });
    const Witness& largest = *std::ranges::max_element(
        witnesses_, {}, [](const Witness& w) { return std::abs(w.sum()); });
    const double factor = (largest.got - largest.addend()) / largest.sum();
    return first_of({{{Fault::narrow_sums, {}, bits},
                      dense_ && several_ && near && bits > 4 && bits < output_bits_},
                     {{Fault::scaled, {}, 0, factor},
                      dense_ && several_ && std::abs(factor - 1) > 1e-3,
                      [&](auto& w) { return factor * w.sum() + w.addend(); }}});
  }

  const Problem& problem_;
  const Bound* bound_;
  int output_bits_;
  Product product_;
  bool has_bias_;
  bool dense_ = false;    // Whether outputs have several terms, and so can tell faults apart.
  bool several_ = false;  // Whether there are enough witnesses to fit a number to.
  std::vector<Witness> witnesses_;
};

}  // namespace

Cause find_product_cause(const Problem& problem, const Bound* bound, const Tensor& got,
                         std::span<const size_t> wrong) {
  return Inquiry(problem, bound, got, wrong).cause();
}

}  // namespace ulpscope
