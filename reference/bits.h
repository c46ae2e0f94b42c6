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

// What a NaN is stored as: the positive quiet NaN, or f16alt's largest number.
constexpr uint32_t nan_bits(Type type) {
  if (type == Type::f32) return 0x7FC00000;
  if (type == Type::bf16) return 0x7FC0;
  return type == Type::f16 ? 0x7E00 : 0x7FFF;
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
