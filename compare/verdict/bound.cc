#include "ulpscope/compare/verdict/bound.h"

#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/reference/quantised.h"
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/compare/verdict/bound.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace ulpscope::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void fill_run(const Bound& bound, size_t row, size_t col, size_t count,
                          Allowances& allowances) {
  bound.fill_run(row, col, count, allowances);
}

}  // namespace
}  // namespace ulpscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope {

HWY_EXPORT(fill_run);

namespace {

// The most that a result below the normal range can lose.
double underflow_step(const Format& format, const Arithmetic& arithmetic) {
  return arithmetic.flushes(format) ? format.min_normal() : format.min_subnormal();
}

const Quantisation* form_of(const MatrixView& factor) {
  return factor.window ? &factor.window.source->form : nullptr;
}

// A quantised value takes up to 4 roundings to make, and its second part may be a term of its own.
double count_roundings(const Product& product) {
  double terms = double(product.a.cols), more = 3;
  for (const Quantisation* form : {form_of(product.a), form_of(product.b)}) {
    if (form == nullptr) continue;
    terms *= form->has_offset() ? 2 : 1;
    more += 4;
  }
  return terms + more;
}

// What an underflow is multiplied by, if it comes before the scales, or before the codes. Nobody
// scales first in half, where most such products would underflow.
double later_gain(const MatrixView& factor, const std::vector<Line>& lines, const Format& sums) {
  if (!factor.window) return 1;
  return std::max({1.0, std::ranges::max(lines, {}, &Line::max).max,
                   sums.min_exponent > format_of(Type::f32).min_exponent
                       ? 1
                       : form_of(factor)->largest_multiple()});
}

// How many quanta a value spans. It fits a format if this is below 2^precision.
double span_of(double value) { return value == 0 ? 1 : value / quantum(value); }

}  // namespace

Bound::Bound(const Problem& problem, const Arithmetic& arithmetic, Type output)
    : problem_(problem),
      arithmetic_(arithmetic),
      product_(as_product(problem.operands)),
      activation_(product_.activation, arithmetic, output),
      accumulator_(accumulator_format(arithmetic.claim)),
      sums_(sum_format(arithmetic.claim)),
      kept_(kept_format(Type::f32, arithmetic.claim)),
      output_(format_of(output)),
      narrows_(narrowed_format(arithmetic.claim).has_value()),
      output_truncates_(arithmetic.rounds_toward_zero(output_) ||
                        (arithmetic.image_output && output == Type::f16)),
      runs_in_f22_(arithmetic.truncates() && accumulator_.precision > kF22.precision &&
                   are_8_bit_floats(stored_type(product_.a), stored_type(product_.b))),
      unit_(std::ldexp(arithmetic.truncates() ? 2.0 : 1.0, -accumulator_.precision)) {
  // A term meets at most k + 3 roundings, and the reference as many of its own. Each of its three
  // factors may have been narrowed first.
  const double roundings = count_roundings(product_);
  const double narrowing = narrows_ ? std::ldexp(2.0, -kept_.precision) : 0;
  double log_growth = roundings * std::log1p(unit_ + 0x1p-52) + 3 * std::log1p(narrowing);
  if (runs_in_f22_) {
    log_growth += double(std::min(product_.a.cols, kFp8Terms) + 4) *
                  std::log1p(std::ldexp(2.0, -kF22.precision));
  }
  const double alpha = std::abs(product_.alpha), beta = std::abs(product_.beta);
  for (const double scalar : {alpha, beta}) {
    if (scalar != 0) log_growth += std::log1p(slip(scalar, Type::f32) / scalar);
  }
  underflow_ = 2 * roundings * underflow_step(accumulator_, arithmetic);
  // A term is stored in its part, in the sum after each later part, and after alpha and beta * c.
  const double stores = double(std::min(product_.a.cols, kMaxParts)) + 2;
  for (const auto& [format, times] :
       {std::pair{partial_format(claim()), stores}, {product_format(claim()), 1.0}}) {
    if (!format) continue;
    const double unit =
        std::ldexp(arithmetic.rounds_toward_zero(*format) ? 2.0 : 1.0, -format->precision);
    log_growth += times * std::log1p(unit);
    underflow_ += (roundings + times) * underflow_step(*format, arithmetic);
  }
  gamma_ = std::expm1(std::min(log_growth, 100.0));
  underflow_ *= std::max(1.0, alpha) * later_gain(product_.a, problem.magnitudes.rows, sums_) *
                later_gain(product_.b, problem.magnitudes.cols, sums_);
  if (beta != 0) addends_.push_back({product_.c, beta});
  if (product_.has_bias()) addends_.push_back({product_.spread_bias(), 1});
  for (const Addend& addend : addends_) {
    underflow_ += slip(0, addend.values.type) * std::max(1.0, addend.scalar);
  }
  rows_ = describe(problem.magnitudes.rows, product_.a, product_.b);
  cols_ = describe(problem.magnitudes.cols, product_.b, product_.a);
  const auto slips = [](const Lines& lines) { return std::ranges::max(lines.slip) > 0; };
  flushes_inputs_ = arithmetic.flush_f16 && arithmetic.flush_f32 && alpha == 1 &&
                    !product_.is_quantised() && (slips(rows_) || slips(cols_));
}

std::pair<size_t, size_t> Bound::lines_of(size_t row) const {
  const Sources sources = sources_of(product_, row);
  return {sources.a_row, sources.b_matrix * product_.b.cols};
}

double Bound::flushed_inputs(size_t row, size_t col) const {
  const auto [a, b] = lines_of(row);
  // What is left covers a factor that is rounded or aligned instead.
  const double kept = std::ldexp(2.0, -kept_.precision) + (arithmetic_.truncates() ? gamma_ : 0);
  const double lost = rows_.slip[a] * cols_.sum[b + col] + cols_.slip[b + col] * rows_.sum[a];
  return flushes_inputs_ ? lost * std::max(0.0, 1 - kept) : 0;
}

double Bound::slip(double value, Type type) const {
  double most = 0;
  for (const Format& format : {kept_, accumulator_, format_of(type)}) {
    if (value >= format.min_normal()) continue;
    const bool converts = format == kept_ || format == accumulator_;
    if (converts || arithmetic_.flushes(format)) {
      most = std::max(most, underflow_step(format, arithmetic_));
    }
    // Tensor cores align a product by its factors' exponents, in which a subnormal is no smaller
    // than the smallest normal number.
    if (arithmetic_.truncates()) {
      const double runs = runs_in_f22_ ? std::ldexp(2.0 * kFp8Terms, -kF22.precision) : 0;
      most = std::max(most, format.min_normal() * (unit_ * (double(product_.a.cols) + 3) + runs));
    }
  }
  return most;
}

Bound::Lines Bound::describe(const std::vector<Line>& lines, const MatrixView& own,
                             const MatrixView& other) const {
  const double alpha = std::abs(product_.alpha);
  const Quantisation* const form = form_of(own);
  const double multiple = form != nullptr ? form->largest_multiple() : 1;
  const Format single = format_of(Type::f32);
  const double normal = kept_format(own.type, arithmetic_.claim).min_normal();
  const double widest = std::ldexp(1.0, kept_.precision) / span_of(alpha);
  Lines result;
  for (auto* each : {&result.sum, &result.span, &result.slip, &result.quantum}) {
    each->reserve(lines.size());
  }
  for (const Line& line : lines) {
    // alpha may be folded into either factor.
    const double least =
        (form != nullptr ? line.quantum : line.min) * (alpha == 0 ? 1 : std::min(1.0, alpha));
    double lost = least < normal ? slip(least, own.type) : 0;
    // A stored scale that is flushed, or too fine for the claim, takes all its multiples along.
    const Format stored = format_of(form != nullptr ? form->scale_type() : own.type);
    for (const Format& format : {kept_, stored}) {
      if (form != nullptr && line.min < format.min_normal() &&
          (arithmetic_.flushes(format) || format.min_subnormal() > stored.min_subnormal())) {
        lost = std::max(lost, multiple * underflow_step(format, arithmetic_));
      }
    }
    // Beside a quantised factor, values may be shifted down, and are summed with no scale.
    const double finest = other.window ? line.quantum : kInfinity;
    if (finest < kLargestShift * single.min_normal()) {
      lost = std::max(lost, kLargestShift * underflow_step(single, arithmetic_));
    }
    const bool kept = lost == 0 && finest >= sums_.min_normal() &&
                      (!narrows_ || line.max / line.quantum < widest);
    result.sum.push_back(line.sum);
    result.span.push_back(line.max / line.quantum);
    result.slip.push_back(lost);
    result.quantum.push_back(kept ? std::min(line.quantum, 0x1p200) : 0);
  }
  return result;
}

HWY_INLINE void Bound::add_addends(size_t row, size_t col, size_t count, double* sizes,
                                   double* quanta) const {
  std::fill_n(sizes, count, 0.0);
  std::fill_n(quanta, count, kInfinity);
  for (const auto& [values, factor] : addends_) {
    const double scalar = factor, capacity = power_of_two(kept_.precision);
    const double least =
        scalar < kept_.min_normal()
            ? kInfinity
            : kept_format(values.type, claim()).min_normal() * std::max(1.0, scalar);
    double run[kRun];
    values.read_run(row % values.rows, col, {run, count});
#pragma omp simd
    for (size_t j = 0; j < count; ++j) {
      const double size = scalar * std::abs(run[j]), step = quantum(size);
      const bool is_kept = (size == 0) | ((step >= least) & (size < capacity * step));
      sizes[j] += size < kInfinity ? size : 0;
      quanta[j] = is_kept ? smaller(step, quanta[j]) : 0;
    }
  }
}

HWY_INLINE void Bound::fill_run(size_t row, size_t col, size_t count,
                                Allowances& allowances) const {
  double sums[kRun], addends[kRun], added[kRun], errors[kRun];
  problem_.magnitudes.sums.matrix().read_run(row, col, {sums, count});
  add_addends(row, col, count, addends, added);
  const auto [a, b] = lines_of(row);
  const double alpha = std::abs(product_.alpha);
  const double gamma = gamma_, underflow = underflow_, growth = std::max(1.0, alpha);
  const double row_slip = rows_.slip[a], row_quantum = rows_.quantum[a];
  const double row_sum = rows_.sum[a] + row_slip * double(product_.a.cols);
  const double* const col_sums = &cols_.sum[b + col];
  const double* const col_spans = &cols_.span[b + col];
  const double* const col_slips = &cols_.slip[b + col];
  const double* const col_quanta = &cols_.quantum[b + col];
  const double* const expected = &problem_.expected.as<double>()[row * product_.b.cols + col];

  const double normal = sums_.min_normal(), kept_normal = kept_.min_normal();
  const double capacity = std::ldexp(1.0, sums_.precision);
  const std::optional<Format> products = product_format(claim());
  const double row_span = rows_.span[a] * span_of(alpha);
  const double term_capacity = runs_in_f22_ ? kExactFp8Term
                               : products   ? std::ldexp(1.0, products->precision)
                                            : kInfinity;

  const double alpha_quantum =
      alpha != 0 && alpha < kept_normal ? 0 : std::min(quantum(alpha), 0x1p200);
  const bool output_rounds = output_.precision < accumulator_.precision;
  const double rounding = !output_rounds ? 0 : output_truncates_ ? 1 : 0.5;
  const double epsilon = std::ldexp(2.0, -output_.precision), output_normal = output_.min_normal();
  const double flushed =
      arithmetic_.image_output || arithmetic_.flushes(output_) ? output_normal : 0;
#pragma omp simd
  for (size_t j = 0; j < count; ++j) {
    const double scale = alpha * sums[j] + addends[j];
    // Every partial sum is a multiple of the terms' quantum. If S spans fewer quanta than the
    // accumulator holds, and nothing underflows, no operation rounds.
    const double factors =
        row_span * col_spans[j] <= term_capacity ? row_quantum * col_quanta[j] : 0;
    const double terms =
        smaller(factors, factors * alpha_quantum) >= normal ? factors * alpha_quantum : 0;
    const bool exact = scale < capacity * smaller(sums[j] == 0 ? kInfinity : terms, added[j]);
    const double lost = (underflow + growth * (row_slip * col_sums[j] + col_slips[j] * row_sum)) *
                        (1 + smaller(gamma, 1));
    errors[j] = exact ? 0 : gamma * (scale + lost) + lost;
    allowances.scale[j] = scale;
    allowances.absolute[j] = lost;
  }
  for (size_t j = 0; j < count && product_.activation; ++j) {
    const double sum = problem_.sums.as<double>()[row * product_.b.cols + col + j];
    activation_.carry(sum, errors[j], allowances.scale[j], allowances.absolute[j]);
  }
#pragma omp simd
  for (size_t j = 0; j < count; ++j) {
    const double error = errors[j];
    const bool exact = error == 0;
    const double size = std::abs(expected[j]);
    const double step = larger(binade(size + error), output_normal) * epsilon;
    const double stored = ((exact & (quantum(size) >= step)) ? 0 : rounding * step) +
                          (((size - error < flushed) & (size + error > 0)) ? flushed : 0);
    allowances.total[j] = error + stored;
    // Only the rounding that did happen counts here: the result is near the expected value.
    const double near_step = larger(binade(size), output_normal) * epsilon;
    allowances.absolute[j] += smaller(stored, 2 * rounding * near_step + flushed);
    allowances.stored[j] = smaller(stored, near_step / 2 + flushed);
  }
}

void Bound::fill(size_t row, size_t col, size_t count, Allowances& allowances) const {
  HWY_DYNAMIC_DISPATCH(fill_run)(*this, row, col, count, allowances);
}

Allowance Bound::at(size_t row, size_t col) const {
  Allowances run;
  fill(row, col, 1, run);
  return {run.scale[0], run.absolute[0], run.total[0]};
}

Excuse Bound::excuse(size_t row, size_t col, double got) const {
  if (!product_.activation) return excuse_sum(row, col, got);
  std::vector<double> sums = activation_.sums_behind(got);
  if (!output_.has_specials && std::abs(got) == output_.max) {
    sums.push_back(NAN);  // As it is stored.
  }
  Excuse best = Excuse::none;
  for (const double sum : sums) {
    const Excuse own = excuse_sum(row, col, sum);
    if (own != Excuse::none && best != Excuse::granted) best = own;
  }
  return best;
}

// Whether a group's codes could overflow, were they summed before their scale makes them small.
bool Bound::unscaled_sums_overflow(const Line& a, const Line& b) const {
  if (!product_.is_quantised()) return false;
  double largest = accumulator_ == format_of(Type::f16) ? 1 : kLargestShift;
  size_t terms = product_.a.cols;
  for (const auto& [factor, line] : {std::pair{&product_.a, &a}, {&product_.b, &b}}) {
    const Quantisation* const form = form_of(*factor);
    largest *= form == nullptr         ? line->max
               : is_float(form->codes) ? format_of(form->codes).max
               : form->block() != nullptr && !form->block()->levels.empty()
                   ? 128
                   : std::ldexp(1.0, int(form->code_bits()));
    if (form != nullptr) terms = form->group_size(terms);
  }
  return largest * double(terms) > accumulator_.max;
}

Excuse Bound::excuse_sum(size_t row, size_t col, double got) const {
  const auto [a_line, first_b_line] = lines_of(row);
  const Line& a = problem_.magnitudes.rows[a_line];
  const Line& b = problem_.magnitudes.cols[first_b_line + col];
  const double alpha = std::abs(product_.alpha), beta = std::abs(product_.beta);
  double c = 0;  // The largest that an addend gets.
  bool adds_specials = false;
  for (const auto& [values, scalar] : addends_) {
    const double size = std::abs(values.at(row % values.rows, col));
    adds_specials |= !std::isfinite(size);
    if (std::isfinite(size)) c = std::max(c, std::max(1.0, scalar) * size);
  }
  const double expected = problem_.sums.matrix().at(row, col);
  const Allowance allowance = at(row, col);

  const double largest_input =
      std::max({std::max(1.0, alpha) * std::max(a.max, b.max), alpha, beta, c});
  const double largest_sum = std::max(allowance.scale / activation_.gain(expected),
                                      problem_.magnitudes.sums.matrix().at(row, col));
  const bool input_overflows = largest_input > kept_.max;
  const std::optional<Format> products = product_format(claim());
  const bool sum_overflows =
      unscaled_sums_overflow(a, b) ||
      largest_sum * (allowance.total == 0 && !product_.activation ? 1 : 1 + gamma_) > sums_.max ||
      (products && std::max(1.0, alpha) * a.max * b.max * (1 + gamma_) > products->max);
  const bool meets_specials = !a.finite || !b.finite || adds_specials;

  if (claim().finite && meets_specials) return Excuse::granted;
  // With sums taken apart, an infinity may meet its opposite.
  if (product_.is_quantised() && !(a.finite && b.finite) && !std::isfinite(got)) {
    return Excuse::granted;
  }
  // BLAS lets alpha = 0 leave A and B unread, and f16alt cannot hold what is expected.
  if (meets_specials && (alpha == 0 || !output_.has_specials)) return Excuse::granted;
  // Rounding toward zero overflows to a finite number, after which anything may follow.
  const bool fits_overflow = !std::isfinite(got) || arithmetic_.truncates() ||
                             arithmetic_.rounds_toward_zero(format_of(Type::f16)) ||
                             claim().finite || (input_overflows && narrows_) ||
                             !output_.has_specials;
  if (fits_overflow && (input_overflows || (sum_overflows && !std::isfinite(expected)))) {
    return Excuse::granted;
  }
  // A factor that underflows to zero turns an infinite term into NaN.
  const bool may_be_nan =
      std::isnan(expected) ||
      (std::isinf(expected) && rows_.slip[a_line] + cols_.slip[first_b_line + col] > 0);
  if (!std::isfinite(expected)) {
    return got == expected || (may_be_nan && std::isnan(got)) ? Excuse::granted : Excuse::none;
  }

  // How far the exact result lies in the direction of the overflow.
  const double output = product_.activation(expected);
  const bool overflows_to_nan = output_.ends_in_nan && std::isnan(got);
  const double along = claim().finite || overflows_to_nan
                           ? std::abs(output)
                           : std::copysign(1.0, product_.activation(got)) * output;
  // Conversions to 8-bit floats usually saturate.
  const bool stops_at_max = output_truncates_ || !output_.has_specials || output_.precision < 8;
  const bool output_overflows = along + allowance.total >= output_.max &&
                                (claim().finite || std::isinf(got) || overflows_to_nan ||
                                 (stops_at_max && std::abs(got) == output_.max));
  if (output_overflows && along >= output_.max / 2) return Excuse::granted;
  return output_overflows || (sum_overflows && fits_overflow) ? Excuse::if_sums_overflow
                                                              : Excuse::none;
}

}  // namespace ulpscope
#endif
