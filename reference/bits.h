// Stored bits, for the loops inside this library.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ulpscope/base/type.h"

namespace ulpscope {

static_assert(std::endian::native == std::endian::little, "packed cells are addressed by bytes");

constexpr uint32_t sign_bit(Type type) { return 1U << (bit_width(type) - 1); }

// What a float that is too large is stored as: infinity, or else the last pattern.
constexpr uint32_t overflow_bits(Type type) {
  const Format format = format_of(type);
  return sign_bit(type) - (format.has_specials ? 1U << (format.precision - 1) : 1);
}

// What a NaN is stored as: the positive quiet NaN, or else the last pattern.
constexpr uint32_t nan_bits(Type type) {
  return overflow_bits(type) | 1U << (format_of(type).precision - 2);
}

// Element number `index` of an array that need not be aligned.
template <class W>
W load_word(const void* data, size_t index) {
  W word;
  std::memcpy(&word, static_cast<const std::byte*>(data) + index * sizeof word, sizeof word);
  return word;
}

template <class W>
void store_word(void* data, size_t index, W word) {
  std::memcpy(static_cast<std::byte*>(data) + index * sizeof word, &word, sizeof word);
}

// Element number `index` of an array of elements that are up to 8 `bits` wide.
inline uint8_t load_field(const void* data, size_t bits, size_t index) {
  return load_word<uint8_t>(data, index * bits / 8) >> (index * bits % 8) & ((1U << bits) - 1);
}

// The narrowest unsigned integer that holds so many bits.
template <size_t kBits>
using Word = std::conditional_t<(kBits <= 16), std::conditional_t<(kBits <= 8), uint8_t, uint16_t>,
                                std::conditional_t<(kBits <= 32), uint32_t, uint64_t>>;

// Calls `body` with a zero of the `Word` for `type`.
template <class Body>
auto with_word(Type type, const Body& body) {
  const size_t bits = bit_width(type);
  if (bits == 32) return body(uint32_t{});
  if (bits == 16) return body(uint16_t{});
  return bits == 64 ? body(uint64_t{}) : body(uint8_t{});
}

}  // namespace ulpscope
