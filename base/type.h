// How elements are stored: a row for each type.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ulpscope/base/names.h"
#include "ulpscope/base/sizes.h"

namespace ulpscope {

// f16alt is Arm's alternative half: exponent 31 is finite, so it has no infinity and no NaN.
// Integers are packed into 32-bit cells, lowest bits first. f64 is for reference results only.
// From q4_0 on they are GGUF's blocks, which block.h lays out. An element of those is a byte.
// clang-format off
enum class Type {
  f32, f16, f16alt, bf16, i32, u1, u2, u4, u8, u16, f64, u32, i4, i8, e4m3, e5m2,
  q4_0, q4_1, q5_0, q5_1, q8_0, q2_k, q3_k, q4_k, q5_k, q6_k, iq4_nl, iq4_xs, mxfp4, q1_0
};
// clang-format on

Names names_of(Type);

// For a normal double's exponent.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(int64_t{exponent + 1023} << 52);
}

// A binary floating-point format, laid out as IEEE 754 does.
struct Format {
  int precision;     // Significand bits, the leading one included.
  int min_exponent;  // The smallest normal number is 2^min_exponent.
  double max;        // The largest finite number.
  bool has_specials = true;
  bool ends_in_nan = false;  // It has no infinity, and its last pattern is a NaN.

  bool operator==(const Format&) const = default;
  [[nodiscard]] constexpr double min_normal() const { return power_of_two(min_exponent); }
  [[nodiscard]] constexpr double min_subnormal() const {
    return min_normal() * power_of_two(1 - precision);
  }
};

enum class Numbers { floating, signed_integer, unsigned_integer, blocks };

// Decoding, encoding, data and the verdict all follow from this.
struct Encoding {
  Type type;
  std::string_view name;
  size_t bits;
  Numbers numbers;
  // What 32 bits of unused memory hold: signalling NaNs where the type has them, so that even
  // `x = 0 * y + x` changes them. Memory number i holds poison ^ i % 16 * marks.
  uint32_t poison, marks;
  Format format = {24, -126, 0x1.fffffep127};  // Of a floating-point type, or a block's scale.
};

// Wherever a block's scale falls in poison, it is a NaN.
constexpr Encoding blocks_scaled_in_half(Type type, std::string_view name) {
  return {type, name, 8, Numbers::blocks, 0x7DA07DA0, 0x10001, {11, -14, 65504}};
}

inline constexpr Encoding kEncodings[] = {
    {Type::f32, "f32", 32, Numbers::floating, 0x7FA5A5A0, 1},
    {Type::f16, "f16", 16, Numbers::floating, 0x7DA07DA0, 0x10001, {11, -14, 65504}},
    {Type::f16alt, "f16alt", 16, Numbers::floating, 0x7DA07DA0, 0x10001, {11, -14, 131008, false}},
    {Type::bf16, "bf16", 16, Numbers::floating, 0x7FA07FA0, 0x10001, {8, -126, 0x1.fep127}},
    {Type::i32, "i32", 32, Numbers::signed_integer, 0xA5A5A5A5, 0x01010101},
    {Type::u1, "u1", 1, Numbers::unsigned_integer, 0xA5A5A5A5, 0x01010101},
    {Type::u2, "u2", 2, Numbers::unsigned_integer, 0xA5A5A5A5, 0x01010101},
    {Type::u4, "u4", 4, Numbers::unsigned_integer, 0xA5A5A5A5, 0x01010101},
    {Type::u8, "u8", 8, Numbers::unsigned_integer, 0xA5A5A5A5, 0x01010101},
    {Type::u16, "u16", 16, Numbers::unsigned_integer, 0xA5A5A5A5, 0x01010101},
    {Type::f64, "f64", 64, Numbers::floating, 0, 0, {53, -1022, 0x1.fffffffffffffp1023}},
    {Type::u32, "u32", 32, Numbers::unsigned_integer, 0xA5A5A5A5, 0x01010101},
    {Type::i4, "i4", 4, Numbers::signed_integer, 0xA5A5A5A5, 0x01010101},
    {Type::i8, "i8", 8, Numbers::signed_integer, 0xA5A5A5A5, 0x01010101},
    {Type::e4m3, "e4m3", 8, Numbers::floating, 0x7F7F7F7F, 0, {4, -6, 448, false, true}},
    {Type::e5m2, "e5m2", 8, Numbers::floating, 0x7D7D7D7D, 0, {3, -14, 57344}},
    blocks_scaled_in_half(Type::q4_0, "q4_0"),
    blocks_scaled_in_half(Type::q4_1, "q4_1"),
    blocks_scaled_in_half(Type::q5_0, "q5_0"),
    blocks_scaled_in_half(Type::q5_1, "q5_1"),
    blocks_scaled_in_half(Type::q8_0, "q8_0"),
    blocks_scaled_in_half(Type::q2_k, "q2_k"),
    blocks_scaled_in_half(Type::q3_k, "q3_k"),
    blocks_scaled_in_half(Type::q4_k, "q4_k"),
    blocks_scaled_in_half(Type::q5_k, "q5_k"),
    blocks_scaled_in_half(Type::q6_k, "q6_k"),
    blocks_scaled_in_half(Type::iq4_nl, "iq4_nl"),
    blocks_scaled_in_half(Type::iq4_xs, "iq4_xs"),
    {Type::mxfp4, "mxfp4", 8, Numbers::blocks, 0xFFFFFFFF, 0, {1, -126, 0x1p127, false}},
    blocks_scaled_in_half(Type::q1_0, "q1_0")};

constexpr const Encoding& encoding(Type type) { return kEncodings[static_cast<size_t>(type)]; }
static_assert(std::ranges::all_of(kEncodings,
                                  [](const auto& e) { return &encoding(e.type) == &e; }),
              "each row stands where its type does");

constexpr size_t bit_width(Type type) { return encoding(type).bits; }
constexpr bool is_float(Type type) { return encoding(type).numbers == Numbers::floating; }
constexpr bool is_block(Type type) { return encoding(type).numbers == Numbers::blocks; }
constexpr bool is_integer(Type type) { return !is_float(type) && !is_block(type); }
constexpr bool is_signed(Type type) { return encoding(type).numbers != Numbers::unsigned_integer; }
constexpr Format format_of(Type type) { return encoding(type).format; }

// Bytes that hold `count` elements. Packed types fill whole cells.
constexpr size_t storage_bytes(Type type, size_t count) {
  const size_t bits = count * bit_width(type);
  return is_integer(type) ? ceil_div(bits, 32) * 4 : bits / 8;
}

// Throws an Error for f64, which cannot be judged, and for blocks, which are no elements.
void require_operand_type(Type type);

// Throws an Error unless both are integer types, or neither is.
void require_same_kind(Type first, Type second);

// Reads the type of an operand, and so refuses f64. It may be a block's.
Type parse_operand_type(std::string_view text);

}  // namespace ulpscope
