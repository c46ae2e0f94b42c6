// The faults of a product. Each predicts values, and the first that predicts a spread of the wrong
// ones is the cause.
#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "ulpscope/compare/operations/product/inquiry.h"
#include "ulpscope/compare/operations/product/product.h"
#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/cut_inputs.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/compare/verdict/location.h"

namespace ulpscope {
namespace {

auto normal_part(Type type) {
  const double least = is_integer(type) ? 0 : format_of(type).min_normal();
  return [least](double x) { return std::abs(x) < least ? 0 : x; };
}

double in_halfs_range(double x) {
  return std::abs(x) > format_of(Type::f16).max ? x * kInfinity : x;
}

class ProductInquiry : Inquiry {
 public:
  using Inquiry::Inquiry;

  [[nodiscard]] Cause cause() const {
    if (!all([](const Witness& w) { return std::isfinite(w.got - w.output); })) return specials();
    if (Cause found = activation_fault(*this)) return found;
    if (Cause found = stack_fault(*this)) return found;
    if (is_clamped) return first_of({{{Fault::zeros}, dense, [](auto&) { return 0.0; }}});
    if (Cause found = quantised_fault(*this)) return found;
    for (const auto family : {&ProductInquiry::values, &ProductInquiry::terms,
                              &ProductInquiry::cuts, &ProductInquiry::sums}) {
      if (Cause found = (this->*family)()) return found;
    }
    return {};
  }

 private:
  [[nodiscard]] Cause specials() const {
    const Magnitudes& lines = problem.magnitudes;
    const bool finite_inputs = std::ranges::all_of(lines.rows, &Line::finite) &&
                               std::ranges::all_of(lines.cols, &Line::finite);
    const bool new_nans = all([](auto& w) { return std::isnan(w.got) && std::isfinite(w.output); });
    // Processors differ in the NaN that they make, so the data must show that half would make one.
    const bool overflows =
        !all([](auto& w) { return !std::isinf(w.got); }) ||
        (new_nans && all([](auto& w) {
           return !std::isfinite(sum_of(w.terms, in_halfs_range, in_halfs_range));
         }));
    return first_of(
        {{{Fault::infinity_to_nan},
          all([](auto& w) { return std::isinf(w.output) && std::isnan(w.got); })},
         {{Fault::specials_lost}, all([](auto& w) { return !std::isfinite(w.output); })},
         {{Fault::specials_spread}, !finite_inputs},
         {{Fault::overflow}, overflows},
         {{Fault::read_early_or_outside}, new_nans && !problem.operands.op->has_scalars},
         {{Fault::c_read_or_outside}, new_nans && product.beta == 0},
         {{Fault::read_outside, {"an input"}}, new_nans}});
  }

  // Square operands hide a mistake in their order from every check of shapes.
  [[nodiscard]] KnownFault product_of(Cause cause, const MatrixView& left,
                                      const MatrixView& right) const {
    Product other = product;
    other.a = left;
    other.b = right;
    return {std::move(cause),
            dense && product.stack.axes.empty() && left.rows == product.a.rows &&
                left.cols == right.rows && right.cols == product.b.cols,
            [other](auto& w) { return sum_of(terms_of(other, w.row, w.col)); }};
  }

  [[nodiscard]] Cause values() const {
    const MatrixView &a = product.a, &b = product.b;
    const Names names = problem.operands.op->operands;
    const bool biased = product.has_bias(), by_row = product.bias.rows > 1;
    const bool adds = product.beta != 0;
    const bool sizable = all([](auto& w) { return std::abs(w.got) > 1e-30; });

    double step = kInfinity;  // Of the differences.
    for (const Witness& w : witnesses) step = std::min(step, quantum(std::abs(w.got - w.expected)));
    return first_of(
        {{{Fault::addend_missing, {"beta * C"}},
          adds,
          [](auto& w) { return w.sum() + w.terms.bias; }},
         {{Fault::addend_doubled, {"beta * C"}},
          adds,
          [](auto& w) { return w.expected + w.terms.beta * w.terms.c; }},
         {{Fault::addend_missing, {"the bias"}},
          biased,
          [](auto& w) { return w.expected - w.terms.bias; }},
         {{Fault::addend_doubled, {"the bias"}},
          biased,
          [](auto& w) { return w.expected + w.terms.bias; }},
         {{Fault::bias_misplaced, {by_row ? "column" : "row", by_row ? "row" : "column"}},
          biased,
          [&](auto& w) {
            const size_t other = by_row ? w.col : w.row % product.rows();
            const MatrixView line = by_row ? product.bias.transposed() : product.bias;
            return other < line.cols ? w.expected - w.terms.bias + line.at(0, other) : NAN;
          }},
         {{Fault::c_unwritten},
          adds && product.beta != 1 && dense && sizable,
          [](auto& w) { return w.terms.c; }},
         {{Fault::beta_ignored}, adds, [](auto& w) { return w.sum() + w.terms.c + w.terms.bias; }},
         {{Fault::alpha_scales_c},
          adds,
          [](auto& w) { return w.expected + (w.terms.alpha - 1) * w.terms.beta * w.terms.c; }},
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
          is_integer(a.type) && several && step >= 256},
         {{Fault::zeros}, dense, [](auto&) { return 0.0; }},
         product_of({Fault::transposed, {"the output"}}, b.transposed(), a.transposed()),
         product_of({Fault::transposed, {std::string(names[1])}}, a, b.transposed()),
         product_of({Fault::transposed, {std::string(names[0])}}, a.transposed(), b),
         product_of({Fault::swapped}, b, a)});
  }

  [[nodiscard]] Cause terms() const {
    const size_t k = product.a.cols;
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
    std::vector<double> tails(witnesses.size()), heads(witnesses.size());
    const auto without = [&](const std::vector<double>& sums) {
      return [&](const Witness& w) { return w.expected - sums[&w - witnesses.data()]; };
    };
    // Each step tries six faults. Among enough of them, one would fit a few outputs by chance.
    const double most_steps = 0.05 / (6 * chance_of_a_fit());
    Cause found;
    for (size_t count = 1; !found && count < k && dense && double(count) <= most_steps; ++count) {
      for (size_t i = 0; i < witnesses.size(); ++i) {
        tails[i] += witnesses[i].terms.term(k - count);
        heads[i] += witnesses[i].terms.term(count - 1);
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
        if (Cause found = first_of(
                {{{Fault::addend_cut, {"C"}, bits},
                  several,
                  [&](auto& w) { return w.sum() + w.terms.beta * cut(w.terms.c) + w.terms.bias; }},
                 {{Fault::addend_cut, {"the bias"}, bits},
                  several,
                  [&](auto& w) { return w.sum() + w.terms.beta * w.terms.c + cut(w.terms.bias); }},
                 {{Fault::scalars_cut, {}, bits}, several, [&](auto& w) {
                    return w.sum() / w.terms.alpha * cut(w.terms.alpha) +
                           cut(w.terms.beta) * w.terms.c + w.terms.bias;
                  }}})) {
          return found;
        }
      }
    }
    if (bound == nullptr) return {};
    std::vector<SampledOutput> outputs;
    for (const Witness& w : witnesses) {
      outputs.push_back({w.row, w.col, w.got_sum, w.expected, 0, 0, 0, w.tolerance});
    }
    const CutInputs cut = detect_cut_inputs(product, bound->arithmetic(), outputs, nullptr);
    // With one term, cutting a factor and cutting the product look the same.
    return first_of(
        {{{dense ? Fault::inputs_cut : Fault::values_cut, {}, cut.bits}, cut.explains}});
  }

  [[nodiscard]] Cause sums() const {
    const auto bits_of = [&](double Witness::*value) {
      double widest = 1;
      for (const Witness& w : witnesses) {
        widest = std::max(widest, std::abs(w.*value) / quantum(std::abs(w.*value)));
      }
      return std::ilogb(widest) + 1;
    };
    const int bits = bits_of(&Witness::got);
    const bool near = all([&](const Witness& w) {
      return std::abs(w.got - w.expected) <
             std::ldexp(std::abs(w.expected), -bits) * double(w.terms.size() + 1);
    });
    const Witness& largest = *std::ranges::max_element(
        witnesses, {}, [](const Witness& w) { return std::abs(w.sum()); });
    const double factor = (largest.got_sum - largest.addend()) / largest.sum();
    return first_of({{{Fault::narrow_sums, {}, bits},
                      dense && several && near && bits > 4 &&
                          bits < std::min(output_bits, bits_of(&Witness::output))},
                     {{Fault::scaled, {}, 0, factor},
                      dense && several && std::abs(factor - 1) > 1e-3,
                      [&](auto& w) { return factor * w.sum() + w.addend(); }}});
  }
};

}  // namespace

Cause find_product_cause(const Problem& problem, const Bound* bound, const Tensor& got,
                         std::span<const size_t> wrong) {
  return ProductInquiry(problem, bound, got, wrong).cause();
}

}  // namespace ulpscope
