#include "ulpscope/reference/format.h"

#include <bit>
#include <cmath>

#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/simd.h"

namespace ulpscope {
namespace {

// Turns a normal number's bits, once aligned with a double's fraction, into that double's.
uint64_t exponent_shift(const Format& format) { return uint64_t(1022 + format.min_exponent) << 52; }

}  // namespace

double decode(Type type, uint32_t bits) {
  const Encoding& row = encoding(type);
  const size_t spare = 32 - row.bits;
  if (row.numbers == Numbers::unsigned_integer) return bits;
  if (row.numbers == Numbers::signed_integer) return int32_t(bits << spare) >> spare;
  const Format& format = row.format;
  const uint64_t magnitude = bits & (sign_bit(type) - 1);
  if (format.ends_in_nan && magnitude == nan_bits(type)) return NAN;
  const bool is_special = format.has_specials && magnitude >= overflow_bits(type);
  const uint64_t aligned = magnitude << (53 - format.precision);
  const double value = magnitude >> (format.precision - 1) == 0
                           ? double(magnitude) * format.min_subnormal()
                       : is_special ? (magnitude == overflow_bits(type) ? INFINITY : NAN)
                                    : std::bit_cast<double>(aligned + exponent_shift(format));
  return (bits & sign_bit(type)) != 0 ? -value : value;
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
  const Format format = format_of(type);
  const int dropped = 53 - format.precision;
  const uint64_t aligned = std::bit_cast<uint64_t>(std::abs(value)) - exponent_shift(format);
  const uint64_t magnitude =
      std::abs(value) < format.min_normal()
          ? uint64_t(std::nearbyint(std::abs(value) / format.min_subnormal()))
          : (aligned + (uint64_t{1} << (dropped - 1)) - 1 + (aligned >> dropped & 1)) >> dropped;
  return std::min<uint64_t>(magnitude, overflow_bits(type)) |
         (std::signbit(value) ? sign_bit(type) : 0);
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
