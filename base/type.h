// How elements are stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ulpscope/base/names.h"
#include "ulpscope/base/sizes.h"

namespace ulpscope {

// f16alt is Arm's alternative half: exponent 31 is finite, so it has no infinity and no NaN.
// u1 to u16 are packed into 32-bit cells, lowest bits first. f64 is for reference results only.
enum class Type { f32, f16, f16alt, bf16, i32, u1, u2, u4, u8, u16, f64 };

Names names_of(Type);

// Throws an Error for f64, which cannot be judged.
void require_operand_type(Type type);

// Throws an Error unless both are integer types, or neither is.
void require_same_kind(Type first, Type second);

// Reads the type of an operand, and so refuses f64.
Type parse_operand_type(std::string_view text);

constexpr size_t bit_width(Type type) {
  constexpr size_t kBits[] = {32, 16, 16, 16, 32, 1, 2, 4, 8, 16, 64};
  return kBits[static_cast<size_t>(type)];
}

constexpr bool is_integer(Type type) { return type >= Type::i32 && type <= Type::u16; }

// Bytes that hold `count` elements. Packed types fill whole cells.
constexpr size_t storage_bytes(Type type, size_t count) {
  const size_t bits = count * bit_width(type);
  return is_integer(type) ? ceil_div(bits, 32) * 4 : bits / 8;
}

}  // namespace ulpscope
