#include "ulpscope/compare/verdict/arithmetic.h"

#include <algorithm>

namespace ulpscope {
namespace {

Format intersection(const Format& x, const Format& y) {
  return {std::min(x.precision, y.precision), std::max(x.min_exponent, y.min_exponent),
          std::min(x.max, y.max), x.has_specials, x.ends_in_nan};
}

Format claimed_input_format(Inputs inputs) {
  if (inputs == Inputs::tf32) return {11, -126, 0x1.ffcp127};
  return format_of(inputs == Inputs::f16    ? Type::f16
                   : inputs == Inputs::bf16 ? Type::bf16
                                            : Type::f32);
}

}  // namespace

bool Arithmetic::flushes(const Format& format) const {
  return format.min_exponent >= format_of(Type::f16).min_exponent ? flush_f16 : flush_f32;
}

bool Arithmetic::truncates() const {
  return claim.rounding != Rounding::nearest || rounds_toward_zero(accumulator_format(claim));
}

bool Arithmetic::rounds_toward_zero(const Format& format) const {
  return claim.rounding == Rounding::toward_zero ||
         (truncate_f16 && format == format_of(Type::f16));
}

Format accumulator_format(const Claim& claim) {
  if (claim.accumulate == Accumulate::f22) return kF22;
  return format_of(claim.accumulate == Accumulate::f16 ? Type::f16 : Type::f32);
}

std::optional<Format> partial_format(const Claim& claim) {
  if (claim.partials == Partials::wide) return std::nullopt;
  return format_of(claim.partials == Partials::f16 ? Type::f16 : Type::bf16);
}

std::optional<Format> product_format(const Claim& claim) {
  if (claim.products == Products::wide) return std::nullopt;
  return format_of(Type::f16);
}

Format sum_format(const Claim& claim) {
  const Format accumulator = accumulator_format(claim);
  Format format = intersection(accumulator, partial_format(claim).value_or(accumulator));
  format.min_exponent =
      std::max(format.min_exponent, product_format(claim).value_or(format).min_exponent);
  return format;
}

std::optional<Format> narrowed_format(const Claim& claim) {
  const Format format = kept_format(Type::f32, claim);
  return format == format_of(Type::f32) ? std::nullopt : std::optional(format);
}

Format kept_format(Type type, const Claim& claim) {
  return intersection(format_of(type),
                      intersection(claimed_input_format(claim.inputs), accumulator_format(claim)));
}

}  // namespace ulpscope
