#include "ulpscope/reference/format.h"

#include <fp16.h>

#include <bit>
#include <cmath>
#include <limits>

#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/simd.h"

namespace ulpscope {

double Format::min_normal() const { return std::ldexp(1.0, min_exponent); }
double Format::min_subnormal() const { return std::ldexp(1.0, min_exponent - precision + 1); }

Format format_of(Type type) {
  switch (type) {
    case Type::f16:
      return {11, -14, 65504};
    case Type::f16alt:
      return {11, -14, 131008, false};
    case Type::bf16:
      return {8, -126, 0x1.fep127};
    case Type::f64:
      return {53, -1022, std::numeric_limits<double>::max()};
    default:
      return {24, -126, std::numeric_limits<float>::max()};
  }
}

double decode(Type type, uint32_t bits) {
  switch (type) {
    case Type::f32:
      return std::bit_cast<float>(bits);
    case Type::f16:
      return fp16_ieee_to_fp32_value(bits);
    case Type::f16alt:
      return fp16_alt_to_fp32_value(bits);
    case Type::bf16:
      return std::bit_cast<float>(bits << 16);
    default:
      return static_cast<int32_t>(bits);
  }
}

float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const uint32_t truncated =
      std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value));
  return std::bit_cast<float>(truncated | (nearest != value));
}

uint32_t encode(Type type, double value) {
  if (is_integer(type)) {
    const double low = std::abs(value) < 0x1p63 ? value : std::fmod(value, 0x1p32);
    const int64_t whole = std::isnan(low) ? 0 : static_cast<int64_t>(low);
    return whole & ((int64_t{1} << bit_width(type)) - 1);
  }
  if (std::isnan(value)) return nan_bits(type);
  if (type == Type::f32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const float odd = round_to_odd(value);
  if (type == Type::f16) return fp16_ieee_from_fp32_value(odd);
  if (type == Type::f16alt) return fp16_alt_from_fp32_value(odd);
  // bf16 is the top half of a float.
  const auto bits = std::bit_cast<uint32_t>(odd);
  return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

void widen(const void* data, Type type, size_t first, std::span<double> values) {
  if (type != Type::f64) return simd::widen(data, type, first, values);
  for (size_t i = 0; i < values.size(); ++i) values[i] = load_word<double>(data, first + i);
}

void narrow(std::span<const float> values, Type type, void* data, size_t first) {
  if (type != Type::f64) return simd::narrow(values, type, data, first);
  for (size_t i = 0; i < values.size(); ++i) store_word<double>(data, first + i, values[i]);
}

}  // namespace ulpscope
