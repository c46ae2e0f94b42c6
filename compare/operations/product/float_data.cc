#include "ulpscope/compare/operations/product/float_data.h"

#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/compare/operations/product/float_data.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/verdict/arithmetic.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void fill_run(const FloatData& data, const FactorRun& run, std::span<float> values) {
  data.fill_run(run, values);
}

}  // namespace
}  // namespace ulpscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope {

HWY_EXPORT(fill_run);

namespace {

// Below 1.96, which leaves room for rounding up to a narrow type, and for S's own rounding.
double significand(Random random) { return random.sign() * (1 + 0.95 * random.fraction()); }

// Uses every one of `precision` bits, the last too.
double full_significand(Random random, int precision) {
  const double step = power_of_two(1 - precision);
  return random.sign() * (round_bits(std::abs(significand(random)), precision - 1, true) + step);
}

double furthest_corner(const Activation& activation) {
  const auto size = [](float corner) { return std::isinf(corner) ? 0 : std::abs(corner); };
  return std::max(size(activation.low), size(activation.high));
}

bool is_half_range(const Format& format) { return format.min_exponent > -126; }

}  // namespace

FloatData::FloatData(const Recipe& recipe)
    : recipe_(recipe),
      k_(recipe.sizes[2]),
      elements_{Random(recipe.seed)[0], Random(recipe.seed)[1]},
      lines_{Random(recipe.seed)[3], Random(recipe.seed)[4]},
      shared_(Random(recipe.seed)[5]),
      formats_{
          kept_format(recipe.types[0], recipe.claim), kept_format(recipe.types[1], recipe.claim),
          kept_format(recipe.types[2], recipe.claim), kept_format(recipe.types[3], recipe.claim)},
      sums_(sum_format(recipe.claim)),
      output_(format_of(recipe.types[output_operand(recipe.op)])),
      corner_(furthest_corner(recipe.activation)),
      favours_positive_(recipe.activation ? 1 : 0),
      turns_{recipe.alpha < 0 ? 1U : 0U, 0} {
  plan_exact();
  plan_wide();
  plan_scales();
}

// Whole numbers as large as S allows, so that sums use the accumulator's top and bottom bits.
void FloatData::plan_exact() {
  const double budget = 0.9 * power_of_two(sums_.precision);
  const bool is_fp8 = are_8_bit_floats(recipe_.stored_type(0), recipe_.stored_type(1));
  const double term =
      std::min({std::floor(budget / k_),
                power_of_two(product_format(recipe_.claim).value_or(sums_).precision) - 1,
                is_fp8 ? kExactFp8Term - 1 : kInfinity});
  if (recipe_.quantisations[0] || recipe_.quantisations[1]) {
    if (recipe_.data == Data::exact) plan_quantised(budget, term);
    return;
  }
  double a_limit = power_of_two(formats_[0].precision) - 1;
  const double b_limit = power_of_two(formats_[1].precision) - 1;
  cancels_ = output_.precision < sums_.precision || corner_ != 0;
  if (cancels_) {
    mirror_ = (k_ - 1) / 2;
    a_limit = std::min(a_limit, power_of_two(std::clamp(output_.precision, 5, 11) - 4));
  }
  double a = 2, b = 1;
  if (term >= 4) {
    a = std::min(a_limit, std::floor(std::sqrt(term)));
    b = std::min(b_limit, std::floor(term / a));
    a = std::min(a_limit, std::floor(term / b));
  } else {
    period_ = uint32_t(std::ceil(2 * double(k_) / (budget - 2)));
    mirror_ = 0;
  }
  for (const size_t side : {0, 1}) {
    const double most = side == 0 ? a : b;
    integers_[side] = {most < 4 ? 1 : int32_t(std::ceil(0.6 * most)), int32_t(most)};
  }
}

// Codes keep all their bits if they can, so the other factor gets what is left, and may be sparse.
// Signs are mixed, which keeps outputs small, and powers of two bring them into a narrow range.
void FloatData::plan_quantised(double budget, double term) {
  const std::optional<size_t> plain = !recipe_.quantisations[0]   ? std::optional<size_t>(0)
                                      : !recipe_.quantisations[1] ? std::optional<size_t>(1)
                                                                  : std::nullopt;
  const bool is_narrow = output_.precision < sums_.precision;
  const double kept = power_of_two(kept_format(Type::f32, recipe_.claim).precision) - 1;
  double span = 1;
  for (const size_t side : {0, 1}) {
    if (side == plain) continue;
    const double share = plain ? term / 2 : side == 0 ? std::sqrt(term) : term / span;
    richness_[side] = richness_within(*recipe_.quantisation(side), std::min(share, kept),
                                      plain ? std::min(budget / 8, kept) : share);
    span *= richness_[side].span;
  }
  double most = 1;
  if (plain) {
    most = std::clamp(
        std::floor(term / span), 2.0,
        std::min(power_of_two(formats_[*plain].precision) - 1, is_narrow ? 7 : kInfinity));
    integers_[*plain] = {most < 4 ? 1 : int32_t(std::ceil(0.6 * most)), int32_t(most)};
    period_ = uint32_t(ceil_div(k_, size_t(std::max(1.0, budget / (most * span)))));
    sparse_side_ = *plain;
  }
  typical_ = std::sqrt(double(k_) / period_) * most * span / 8;
  if (corner_ != 0 || is_half_range(output_)) {
    bring_near(corner_ != 0 ? corner_ : std::min(typical_, output_.max / 256));
  }
}

// An activation may hide the negative outputs, so with one they are fewer, and never the first.
double FloatData::line_sign(size_t side, uint32_t line) const {
  const uint32_t bits = lines_[side][line].bits();
  const auto is_rare = uint32_t(line != 0) & (uint32_t(line == 1) | uint32_t(bits % 4 == 0));
  const uint32_t is_negative =
      ((is_rare ^ turns_[side]) & favours_positive_) | (bits & 1 & ~favours_positive_);
  return 1 - 2 * int32_t(is_negative);
}

// A clamp would hide nearly all outputs of a long sum. These bring them to either side of its
// corners.
void FloatData::plan_scales() {
  if (corner_ == 0) return;
  const auto mean = [](Range range) { return (range.low + range.high) / 2.0; };
  if (recipe_.data == Data::exact) {
    if (typical_ != 0) return;
    const double terms = period_ == 1 ? k_ - 2 * mirror_ : double(k_) / period_;
    typical_ = terms * mean(integers_[0]) * mean({1, std::min(integers_[1].high, 4)});
  } else if (recipe_.data == Data::positive) {
    typical_ = k_ / 3.0;
  } else if (recipe_.data == Data::normal || recipe_.data == Data::uniform) {
    typical_ = std::sqrt(k_) * (recipe_.data == Data::normal ? 1.5 : 0.5);
  } else {
    return;
  }
  bring_near(corner_);
}

void FloatData::bring_near(double size) {
  const double alpha = recipe_.alpha == 0 ? 1 : std::abs(recipe_.alpha);
  const int exponent = std::clamp(std::ilogb(1.2 * size / (alpha * typical_)), -20, 12);
  scales_[0] = float(power_of_two(exponent / 2));
  scales_[1] = float(power_of_two(exponent - exponent / 2));
}

// It has no branch, so that loops over it vectorise.
double FloatData::exact(size_t side, uint32_t line, uint32_t t) const {
  // For a narrow output or a clamp, the second half of the terms undoes the first, and small ones
  // remain.
  const bool undoes = t - mirror_ < mirror_;
  const bool remains = (t >= 2 * mirror_) & (cancels_ & (side == 1));
  const uint32_t turned = t - mirror_ + mirror_ / 3;
  const uint32_t source = undoes ? (turned < mirror_ ? turned : turned - mirror_) : t;
  const Random random = elements_[side][line][source];
  const int32_t low = integers_[side].low, high = integers_[side].high, small = high < 4 ? high : 4;
  const double size = random.between(remains ? 1 : low, remains ? small : high);
  // The terms of one output share a sign, though the values of one line do not. Factors of 1 would
  // all be alike, so they vary in sign instead.
  const double own = random.sign(), shared = line_sign(side, line) * shared_[source].sign();
  const double alike = high == 1 ? 1 : 0, turn = undoes ? 1 - 2 * double(side) : 1;
  return size * turn * (alike * own + (1 - alike) * shared);
}

// Each line has its own scale, and each k moves scale from one factor to the other. So values go
// far past the range of half, and yet every term matters.
void FloatData::plan_wide() {
  Range results = {-30, 30};
  if (is_half_range(sums_) || is_half_range(output_)) {
    results = {-7, 5 - int32_t(std::bit_width(k_)) / (is_half_range(sums_) ? 2 : 4)};
    results.high = std::max(results.high, results.low);
  }
  // A quantised factor cannot follow, so its partner has channels that dwarf the others.
  shift_ = !recipe_.quantisations[0] && !recipe_.quantisations[1] ? 18 : results.high < 30 ? 0 : 10;
  for (const size_t side : {0, 1}) {
    // The last binade of e4m3 is not whole.
    const Range own = {
        formats_[side].min_exponent,
        std::ilogb(formats_[side].max) - int{format_of(recipe_.types[side]).precision < 8}};
    exponents_[side] = {std::max(own.low, results.low), std::min(own.high, results.high)};
    shift_ = std::min({shift_, exponents_[side].low - own.low, own.high - exponents_[side].high});
  }
}

int32_t FloatData::line_exponent(size_t side, uint32_t line) const {
  // Each end of the range gets a quarter of the lines.
  const auto [low, high] = exponents_[side];
  const int32_t beyond = (high - low) / 2;
  return std::clamp(lines_[side][line].between(low - beyond, high + beyond), low, high);
}

double FloatData::line_scale(size_t side, uint32_t line) const {
  return recipe_.data == Data::wide ? power_of_two(line_exponent(side, line)) : scales_[side];
}

double FloatData::special(size_t side, uint32_t line, uint32_t t) const {
  const Random random = elements_[side][line][t];
  const uint32_t kind = (line + lines_[side][k_].bits()) % 8;
  if (kind == 0 && (random.bits() & 2) != 0) return 0 * random.sign();
  if (kind == 1 && formats_[side].ends_in_nan && t == hot_position(lines_[side], line / 2, k_)) {
    return NAN;
  }
  if (kind % 2 == 0 || kind == 7 || !formats_[side].has_specials ||
      t != hot_position(lines_[side], line / 2, k_)) {
    return significand(random);
  }
  return kind == 1 ? NAN : kind == 3 ? kInfinity : -kInfinity;
}

void FloatData::fill_factor(const FactorRun& run, std::span<float> values) const {
  HWY_DYNAMIC_DISPATCH(fill_run)(*this, run, values);
  if (scales_[run.side] == 1) return;
  for (float& value : values) value *= scales_[run.side];
}

HWY_INLINE void FloatData::fill_run(const FactorRun& run, std::span<float> values) const {
  const size_t side = run.side;
  const Random elements = elements_[side], lines = lines_[side], shared = shared_;
  const Format format = formats_[side];
  const uint32_t k = k_;
  const auto each = [run, values](auto value) {
    const auto count = uint32_t(values.size());
    if (run.along_k) {  // The loop can then hoist what depends on the line alone.
#pragma omp simd
      for (uint32_t i = 0; i < count; ++i) values[i] = float(value(run.line, run.t + i));
      return;
    }
#pragma omp simd
    for (uint32_t i = 0; i < count; ++i) values[i] = float(value(run.line + i, run.t));
  };
  const auto one_hot = [=](uint32_t line, uint32_t t) {
    return t == hot_position(lines, line, k) ? elements[line].sign() : 0;
  };
  switch (recipe_.data) {
    case Data::exact:
      if (side != sparse_side_ || period_ == 1) {
        return each([&](uint32_t line, uint32_t t) { return exact(side, line, t); });
      }
      return each([&](uint32_t line, uint32_t t) {
        return (t + line + shared.bits() % k) % period_ == 0 ? exact(side, line, t) : 0;
      });
    case Data::onehot_a:
    case Data::onehot_b:
      if ((recipe_.data == Data::onehot_a) == (side == 0)) return each(one_hot);
      if (const Type type = recipe_.types[side]; bit_width(type) == 8) {  // Every finite pattern.
        return each([=](uint32_t line, uint32_t t) {
          const double value = decode(type, elements[line][t].bits() & 0xFF);
          return std::abs(value) <= format.max ? value : 1;
        });
      }
      return each([=](uint32_t line, uint32_t t) {
        return full_significand(elements[line][t], format.precision) *
               power_of_two(lines[line].between(-3, 3));
      });
    case Data::scalars:  // Even columns come out as +-alpha, and odd ones as +-beta.
      if (side == 0) return each(one_hot);
      return each(
          [=](uint32_t line, uint32_t t) { return line % 2 == 0 ? elements[line][t].sign() : 0; });
    case Data::addend:
      return each(
          [=](uint32_t line, uint32_t t) { return side == 0 ? 0 : elements[line][t].sign(); });
    case Data::uniform:
      return each([=](uint32_t line, uint32_t t) { return 2 * elements[line][t].fraction() - 1; });
    case Data::positive:
      return each([=](uint32_t line, uint32_t t) { return elements[line][t].fraction(); });
    case Data::cancelling:  // Shuffled pairs of terms that nearly cancel.
      return each([=](uint32_t line, uint32_t t) {
        const auto place = uint32_t(t * uint64_t{2654435761} % k);
        const double twist = side == 0        ? 1 + lines[line][t].fraction() / 64
                             : place % 2 == 0 ? 1
                                              : -1;
        return elements[line][place / 2].normal() * twist;
      });
    case Data::wide:
      return each([&](uint32_t line, uint32_t t) {
        const int32_t shift = shared[t].between(-shift_, shift_);
        return significand(elements[line][t]) *
               power_of_two(line_exponent(side, line) + (side == 0 ? shift : -shift));
      });
    case Data::subnormal: {
      // Lines are subnormal, large enough to lift those back, or small enough for subnormal
      // results.
      const int32_t least = std::max(sums_.min_exponent, output_.min_exponent);
      const double scales[] = {format.min_normal(),
                               least > -126            ? 2
                               : format.max < 65504    ? 128
                               : is_half_range(format) ? 256
                                                       : 0x1p20,
                               power_of_two(std::max(least / 2 - 3, format.min_exponent))};
      const uint32_t turn = shared[k].bits() % 2 + uint32_t(side);
      return each([&](uint32_t line, uint32_t t) {
        return (2 * elements[line][t].fraction() - 1) * scales[(line + turn % 2) % 3];
      });
    }
    case Data::special:
      return each([&](uint32_t line, uint32_t t) { return special(side, line, t); });
    default:
      return each([=](uint32_t line, uint32_t t) { return elements[line][t].normal(); });
  }
}

double FloatData::addend(bool is_bias, uint32_t row, uint32_t col) const {
  const Random random = addend_stream(recipe_, is_bias)[row][col];
  const Format& format = formats_[is_bias ? 2 : 3];
  const bool has_both = recipe_.has_bias && recipe_.beta != 0;
  switch (recipe_.data) {
    case Data::exact: {
      // Scaled so that what is added has the quantum of the terms.
      const int bits =
          std::max(1, std::min({format.precision, sums_.precision - 4, output_.precision - 2}) -
                          int{has_both});
      const double most = corner_ != 0 ? std::max(1.0, typical_ / 4) : kInfinity;
      const double ratio =
          recipe_.alpha == 0 ? 1 : binade(recipe_.alpha / (is_bias ? 1 : recipe_.beta));
      return random.sign() * random.between(1, int32_t(std::min<double>((1 << bits) - 1, most))) *
             std::clamp(ratio, 0x1p-4, 0x1p4) * scales_[0] * scales_[1];
    }
    case Data::onehot_a:
    case Data::onehot_b:
      return 0;
    case Data::scalars:
      return col % 2 == 0 || (is_bias && recipe_.op->has_scalars) ? 0 : random.sign();
    case Data::addend:  // C and a bias take turns.
      if (has_both && ((recipe_.bias_by_row ? row : col) % 2 == 0) == is_bias) return 0;
      return full_significand(random, format.precision);
    case Data::positive:
      return random.fraction();
    case Data::wide: {
      const int32_t exponent = (is_bias && recipe_.bias_by_row ? 0 : line_exponent(1, col)) +
                               (is_bias && !recipe_.bias_by_row ? 0 : line_exponent(0, row));
      return significand(random) *
             power_of_two(std::clamp(exponent, format.min_exponent, std::ilogb(format.max)));
    }
    case Data::subnormal:
      return (2 * random.fraction() - 1) * format.min_normal();
    case Data::special:
      if (format.has_specials && random.between(0, 15) == 0) {
        return random[0].between(0, 1) == 0 ? NAN : random.sign() * kInfinity;
      }
      [[fallthrough]];
    default:
      return random.normal();
  }
}

}  // namespace ulpscope
#endif
