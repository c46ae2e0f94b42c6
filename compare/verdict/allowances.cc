// What underflow, overflow and tensor cores are likely to do to one output, in any order that does
// not depend on the data. The proven bound must assume far worse.
#include <algorithm>
#include <cmath>

#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/reference/numbers.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

// A sum of independent errors is never seen this many standard deviations out.
constexpr double kDeviations = 8;
// Where signs are mixed, another order's partial sums can be this much larger than a known one's.
constexpr double kOtherOrder = 4;

// A tensor core aligns a block of products and the running sum to the largest among them, drops the
// bits below, adds them at once, and truncates the result. Of the generations, Volta keeps no bit
// beyond the accumulator's and so has nothing left to truncate. Turing keeps one, and truncates
// after every 4 terms. Ampere does so after 8, and Hopper keeps two bits and does so after 16.
constexpr size_t kLargestBlock = 16;
constexpr double kTruncationPerTerm = 0.25 / 4;  // Turing's mean, in steps.
// What alignment drops has the terms' signs, so it is much the same in every order.
constexpr double kAlignmentMargin = 1.5;

double loss_in_order(const Terms& terms, int precision, double sum, bool reversed, size_t run) {
  const size_t k = terms.size();
  const double epsilon = std::ldexp(2.0, -precision);
  double dropped = 0, expected = 0, lean = 0, squares = 0, steps = 0, term_squares = 0;
  for (size_t first = 0; first < k; first += kLargestBlock) {
    const size_t count = std::min(kLargestBlock, k - first),
                 start = reversed ? k - first - count : first;
    if (first != 0 && first % run == 0) sum = term_squares = 0;
    double largest = binade(sum);
    for (size_t t = start; t < start + count; ++t) {
      sum += terms.a[t] * terms.b[t];
      largest = std::max({largest, binade(sum), binade(terms.a[t] * terms.b[t])});
    }
    const double step = largest * epsilon;
    double live = 0;
    for (size_t t = start; t < start + count; ++t) {
      const double term = terms.a[t] * terms.b[t];
      if (term == 0) continue;
      const double most = std::min(std::abs(term), step);
      dropped += term - std::trunc(term / step) * step;
      expected += std::copysign(std::min(most, step / 2), term);
      squares += most * most / 3;
      term_squares += term * term;
      ++live;
    }
    lean = std::max({lean, std::abs(dropped), std::abs(expected)});
    // A sum that happens to stay near zero in this order does not in others.
    steps +=
        std::max(step, epsilon * std::sqrt(term_squares) / 2) * std::min(double(count), 4 * live);
  }
  const double volta = kAlignmentMargin * lean;
  return std::max(volta, volta / 2 + kOtherOrder * kTruncationPerTerm * steps) +
         kDeviations * std::sqrt(squares);
}

}  // namespace

double truncation_allowance(const Terms& terms, int precision, size_t run) {
  if (terms.alpha == 0) return 0;
  double most = 0;
  for (const bool reversed : {false, true}) {
    most = std::max(most, loss_in_order(terms, precision, 0, reversed, run));
    const double addend = terms.addend() / terms.alpha;
    if (addend != 0) most = std::max(most, loss_in_order(terms, precision, addend, reversed, run));
  }
  return std::abs(terms.alpha) * most;
}

double sum_in_f22(const Terms& terms) {
  constexpr size_t kBlock = 32;
  double sum = 0;
  for (size_t first = 0; first < terms.size(); first += kBlock) {
    const size_t end = std::min(first + kBlock, terms.size());
    double largest = binade(sum);
    for (size_t t = first; t < end; ++t) {
      largest = std::max(largest, binade(terms.a[t]) * binade(terms.b[t]));
    }
    if (largest == 0) continue;
    const double step = std::ldexp(2 * largest, -kF22.precision);
    double steps = std::trunc(sum / step);
    for (size_t t = first; t < end; ++t) steps += std::trunc(terms.a[t] * terms.b[t] / step);
    sum = round_bits(steps * step, kF22.precision, true);
  }
  return terms.alpha * sum + terms.addend();
}

bool may_overflow(const Terms& terms, const Claim& claim, const Format& output) {
  double squares = 0, largest = 0;
  for (size_t t = 0; t < terms.size(); ++t) {
    largest = std::max(largest, std::abs(terms.a[t] * terms.b[t]));
    squares += std::pow(terms.a[t] * terms.b[t], 2);
  }
  double peak = 2 * std::sqrt(squares);
  for (const Form& form : legal_forms({})) {
    if (form.twist != Form::Twist::none) continue;
    std::vector<double> sums(form.lanes);
    for (size_t t = 0, lane = 0; t < terms.size();
         ++t, lane = lane + 1 == form.lanes ? 0 : lane + 1) {
      peak = std::max(peak, std::abs(sums[lane] += terms.a[t] * terms.b[t]));
    }
  }
  const double growth = kOtherOrder * std::max(1.0, std::abs(terms.alpha));
  const std::optional<Format> products = product_format(claim);
  return growth * peak + kOtherOrder * (std::abs(terms.beta * terms.c) + std::abs(terms.bias)) >
             std::min(sum_format(claim).max, output.max) ||
         (products && growth * largest > products->max);
}

bool may_overflow(const Product& product, size_t row, size_t col, const Claim& claim,
                  const Format& output) {
  if (may_overflow(parts_of(product, row, col), claim, output)) return true;
  if (!product.is_quantised()) return false;
  Terms codes = terms_of(product, row, col);
  const Sources sources = sources_of(product, row);
  size_t group = codes.size();
  const auto unscale = [&](const Quantised* source, size_t line, std::vector<double>& values) {
    if (source == nullptr) return;
    group = std::min(group, source->group_size());
    for (size_t t = 0; t < values.size(); ++t) values[t] = source->level(source->code(line, t));
  };
  unscale(product.a.window.source, sources.a_row, codes.a);
  unscale(product.b.window.source, sources.b_matrix * product.b.cols + col, codes.b);
  const Claim sums{claim.accumulate};
  for (auto a = codes.a.begin(), b = codes.b.begin(); a != codes.a.end();) {
    const ptrdiff_t count = std::min(ptrdiff_t(group), codes.a.end() - a);
    const Terms own{
        {a, a + count}, {b, b + count}, sums.accumulate == Accumulate::f16 ? 1 : kLargestShift};
    if (may_overflow(own, sums, accumulator_format(sums))) return true;
    a += count;
    b += count;
  }
  return false;
}

double flush_allowance(const Terms& terms, double a_normal, double b_normal) {
  double lost[4] = {}, squares = 0;  // By which factors are subnormal, since either may be kept.
  for (size_t t = 0; t < terms.size(); ++t) {
    const size_t which =
        size_t{std::abs(terms.a[t]) < a_normal} + 2 * size_t{std::abs(terms.b[t]) < b_normal};
    lost[which] += terms.term(t);
    if (which != 0) squares += terms.term(t) * terms.term(t);
  }
  return std::abs(lost[1]) + std::abs(lost[2]) + std::abs(lost[3]) +
         kDeviations * std::sqrt(squares);
}

}  // namespace ulpscope
