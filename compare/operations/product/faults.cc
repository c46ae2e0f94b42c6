// The faults of a product.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "ulpscope/compare/operations/product/product.h"
#include "ulpscope/compare/verdict/cause.h"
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

class Inquiry {
 public:
  Inquiry(const Problem& problem, const Bound* bound, const Tensor& got,
          std::span<const size_t> wrong)
      : product_(as_product(problem.operands)),
        op_(problem.operands.op),
        has_bias_(!op_->has_scalars),
        output_bits_(bound == nullptr ? 25 : format_of(got.type).precision) {
    const MatrixView expected = problem.expected.matrix();
    meets_specials_ = !std::ranges::all_of(problem.magnitudes.rows, &Line::finite) ||
                      !std::ranges::all_of(problem.magnitudes.cols, &Line::finite);
    // What x86 makes of infinity minus infinity, which no poison is.
    has_new_nan_ = load_bits(got.data(), got.type, wrong[0]) == 0xFFC0'0000;
    for (const size_t index : witnesses_among(wrong)) {
      const size_t row = index / expected.cols, col = index % expected.cols;
      Witness w{terms_of(product_, row, col),
                got.matrix().at(row, col),
                expected.at(row, col),
                0,
                row,
                col};
      if (bound != nullptr) {
        const double rounding =
            std::max(bound->at(row, col).total, bound->unit() * std::abs(w.got));
        w.tolerance = std::min(rounding, std::abs(w.got - w.expected) / 16);
      }
      size_t live_terms = 0;
      for (size_t t = 0; t < w.terms.size(); ++t) live_terms += size_t{w.terms.term(t) != 0};
      dense_ |= live_terms > 1;
      witnesses_.push_back(std::move(w));
    }
  }

  [[nodiscard]] Cause cause() const {
    if (!all([](const Witness& w) { return std::isfinite(w.got - w.expected); })) {
      return {special()};
    }
    for (const auto test :
         {&Inquiry::scalars, &Inquiry::whole, &Inquiry::layout, &Inquiry::terms}) {
      if (std::string found = (this->*test)(); !found.empty()) return {found};
    }
    const Cause imprecise = precision();
    return imprecise.text.empty() ? Cause{scale()} : imprecise;
  }

 private:
  template <class Test>
  [[nodiscard]] bool all(Test test) const {
    return std::ranges::all_of(witnesses_, test);
  }

  template <class Predict>
  [[nodiscard]] bool predicts(Predict predict) const {
    return all([&](const Witness& w) { return std::abs(predict(w) - w.got) <= w.tolerance; });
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

  // The result if each factor had been changed first.
  template <class ChangeA, class ChangeB>
  static double with_factors(const Witness& w, ChangeA change_a, ChangeB change_b) {
    double sum = 0;
    for (size_t t = 0; t < w.terms.size(); ++t) {
      sum += change_a(w.terms.a[t]) * change_b(w.terms.b[t]);
    }
    return w.terms.alpha * sum + w.addend();
  }

  [[nodiscard]] std::string special() const {
    if (all([](const Witness& w) { return std::isinf(w.expected) && std::isnan(w.got); })) {
      return "an infinity becomes NaN, as when it meets a padding zero or a compensated sum";
    }
    if (all([](const Witness& w) { return !std::isfinite(w.expected); })) {
      return "infinities or NaNs are lost";
    }
    if (meets_specials_) return "an infinity or a NaN reaches outputs that it is no part of";
    if (!all([](const Witness& w) { return !std::isinf(w.got); }) || has_new_nan_) {
      return "an input or a sum overflows, as half does past 65504";
    }
    if (!all([](const Witness& w) { return std::isnan(w.got) && std::isfinite(w.expected); })) {
      return "";
    }
    return has_bias_ ? "NaN comes in: the output is read before it is written, or memory outside "
                       "an input is read"
           : product_.beta == 0
               ? "NaN comes in: C is read although beta is 0, or memory outside an input is read"
               : "NaN comes in: memory outside an input is read";
  }

  [[nodiscard]] std::string scalars() const {
    if (product_.beta != 0) {
      if (predicts([](const Witness& w) { return w.sum(); })) {
        return has_bias_ ? "the bias is not added" : "beta * C is not added";
      }
      if (predicts([](const Witness& w) { return w.expected + w.addend(); })) {
        return has_bias_ ? "the bias is added twice" : "beta * C is added twice";
      }
      if (product_.beta != 1 && dense_ &&
          all([](const Witness& w) { return std::abs(w.got) > 1e-30; }) &&
          predicts([](const Witness& w) { return w.terms.c; })) {
        return "C is never written";
      }
      if (predicts([](const Witness& w) { return w.sum() + w.terms.c; })) return "beta is ignored";
      if (predicts([](const Witness& w) { return w.sum() + w.terms.alpha * w.addend(); })) {
        return "alpha also scales C";
      }
    }
    const auto without_alpha = [](const Witness& w) {
      return w.sum() / w.terms.alpha + w.addend();
    };
    return predicts(without_alpha) ? "alpha is ignored" : "";
  }

  [[nodiscard]] std::string whole() const {
    const auto normal_part = [](Type type) {
      const double least = is_integer(type) ? 0 : format_of(type).min_normal();
      return [least](double x) { return std::abs(x) < least ? 0 : x; };
    };
    if (predicts([&](const Witness& w) {
          return normal_part(Type::f32)(
              with_factors(w, normal_part(product_.a.type), normal_part(product_.b.type)));
        })) {
      return "subnormals are flushed to zero";
    }
    double step = kInfinity;  // Of the differences.
    for (const Witness& w : witnesses_) {
      step = std::min(step, quantum(std::abs(w.got - w.expected)));
    }
    if (is_integer(product_.a.type) && witnesses_.size() > 3 && step >= 256) {
      return fmt::format("only the low {} bits are right, as with a narrow type or mad24",
                         std::ilogb(step));
    }
    if (!dense_ || !predicts([](const Witness&) { return 0.0; })) return "";
    return witnesses_.size() > 8 && all([](const Witness& w) { return w.expected < 0; })
               ? "negative outputs are zero, as after a ReLU"
               : "the outputs are zero";
  }

  // Square operands hide a mistake in their order from every check of shapes.
  [[nodiscard]] std::string layout() const {
    const MatrixView &a = product_.a, &b = product_.b;
    const auto is_product_of = [&](const MatrixView& left, const MatrixView& right) {
      const Product other{left, right, product_.c, product_.alpha, product_.beta};
      if (!dense_ || left.rows != a.rows || left.cols != right.rows || right.cols != b.cols) {
        return false;
      }
      return predicts([&](const Witness& w) {
        return with_factors({terms_of(other, w.row, w.col)}, std::identity(), std::identity());
      });
    };
    const Names names = op_->operands;
    if (is_product_of(b.transposed(), a.transposed())) return "the output is transposed";
    if (is_product_of(a, b.transposed())) return fmt::format("{} is transposed", names[1]);
    if (is_product_of(a.transposed(), b)) return fmt::format("{} is transposed", names[0]);
    if (is_product_of(b, a)) return "the factors are swapped, as when all layouts are the other";
    return "";
  }

  [[nodiscard]] std::string scale() const {
    const Witness& largest = *std::ranges::max_element(
        witnesses_, {}, [](const Witness& w) { return std::abs(w.sum()); });
    const double factor = (largest.got - largest.addend()) / largest.sum();
    const bool fits = dense_ && witnesses_.size() > 3 && std::abs(factor - 1) > 1e-3 &&
                      predicts([&](const Witness& w) { return factor * w.sum() + w.addend(); });
    return fits ? fmt::format("the sums are scaled by {:.4g}", factor) : "";
  }

  [[nodiscard]] std::string terms() const {
    const size_t k = product_.a.cols;
    const auto ordinal = [&](size_t t) {
      return t + 1 == k ? "the last" : t == 0 ? "the first" : fmt::format("k = {}", t);
    };
    std::vector<double> tails(witnesses_.size()), heads(witnesses_.size());
    // Each step tries six faults. Among enough of them, one would fit a few outputs by chance.
    const double most_steps = 0.05 / (6 * chance_of_a_fit());
    for (size_t count = 1; count < k && dense_ && double(count) <= most_steps; ++count) {
      for (const size_t t : {k - count, count - 1}) {
        if (predicts([&](const Witness& w) { return w.expected - w.terms.term(t); })) {
          return "one term is lost: " + ordinal(t);
        }
        if (predicts([&](const Witness& w) { return w.expected + w.terms.term(t); })) {
          return "one term is counted twice: " + ordinal(t);
        }
      }
      for (size_t i = 0; i < witnesses_.size(); ++i) {
        tails[i] += witnesses_[i].terms.term(k - count);
        heads[i] += witnesses_[i].terms.term(count - 1);
      }
      if (predicts([&](const Witness& w) { return w.expected - tails[&w - witnesses_.data()]; })) {
        return fmt::format("the terms from k = {} on are lost: the last {}", k - count, count);
      }
      if (predicts([&](const Witness& w) { return w.expected - heads[&w - witnesses_.data()]; })) {
        return fmt::format("the terms before k = {} are lost", count);
      }
    }
    return "";
  }

  [[nodiscard]] Cause precision() const {
    const std::identity same;
    for (int bits = 23; bits > 1 && witnesses_.size() > 3; --bits) {
      for (const bool truncate : {false, true}) {
        const auto cut = [&](double x) { return round_bits(x, bits, truncate); };
        if (predicts([&](const Witness& w) { return w.sum() + w.terms.beta * cut(w.terms.c); })) {
          return cut_to(has_bias_ ? "the bias is" : "C is", bits);
        }
        if (predicts([&](const Witness& w) {
              return w.sum() / w.terms.alpha * cut(w.terms.alpha) + cut(w.terms.beta) * w.terms.c;
            })) {
          return cut_to("alpha or beta is", bits);
        }
        if (predicts([&](const Witness& w) { return with_factors(w, cut, cut); }) ||
            predicts([&](const Witness& w) { return with_factors(w, cut, same); }) ||
            predicts([&](const Witness& w) { return with_factors(w, same, cut); })) {
          // With one term, cutting a factor and cutting the product look the same.
          return cut_to(dense_ ? "inputs are" : "inputs, products or results are", bits);
        }
      }
    }
    double widest = 1;
    for (const Witness& w : witnesses_) {
      widest = std::max(widest, std::abs(w.got) / quantum(std::abs(w.got)));
    }
    const int bits = std::ilogb(widest) + 1;
    const bool near = all([&](const Witness& w) {
      return std::abs(w.got - w.expected) <
             std::ldexp(std::abs(w.expected), -bits) * double(w.terms.size() + 1);
    });
    return dense_ && near && witnesses_.size() > 3 && bits > 4 && bits < output_bits_
               ? Cause{fmt::format("sums keep only about {} bits", bits), bits}
               : Cause{};
  }

  Product product_;
  Op op_;
  bool has_bias_;
  bool meets_specials_, has_new_nan_;
  int output_bits_;
  bool dense_ = false;  // Whether outputs have several terms, and so can tell faults apart.
  std::vector<Witness> witnesses_;
};

}  // namespace

Cause cut_to(std::string_view subject, int bits) {
  return {fmt::format("{} cut to about {} bits", subject, bits), bits};
}

Cause find_product_cause(const Problem& problem, const Bound* bound, const Tensor& got,
                         std::span<const size_t> wrong) {
  return Inquiry(problem, bound, got, wrong).cause();
}

}  // namespace ulpscope
