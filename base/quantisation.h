// How a factor's values follow from what is stored: scale * (code - zero), for groups along k.
#pragma once

#include <compare>
#include <optional>
#include <string>

#include "ulpscope/base/block.h"

namespace ulpscope {

struct Quantisation {
  Type codes;        // A block type, which settles the rest; or an integer or an 8-bit float type.
  size_t group = 0;  // Elements that share a scale and a zero. Zero for the whole of k.
  std::optional<Type> scale = {}, zero = {};
  int constant_zero = 0;  // In place of stored ones.

  auto operator<=>(const Quantisation&) const = default;

  [[nodiscard]] const BlockLayout* block() const {
    return is_block(codes) ? &layout_of(codes) : nullptr;
  }
  // What a product's other operands and its claim must suit. With no scale, values are integers.
  [[nodiscard]] Type values() const { return is_integer(codes) && !scale ? Type::i32 : Type::f32; }
  // k, an offset and a stride are multiples of this.
  [[nodiscard]] size_t unit() const { return block() != nullptr ? block()->elements : 1; }
  [[nodiscard]] size_t group_size(size_t k) const {
    return block() != nullptr ? block()->group : group == 0 ? k : std::min(group, k);
  }
  [[nodiscard]] size_t code_bits() const {
    return block() != nullptr ? block()->codes.bits() : bit_width(codes);
  }
  // The type whose range its scales have.
  [[nodiscard]] Type scale_type() const {
    return block() == nullptr  ? scale.value_or(Type::f32)
           : block()->has("d") ? Type::f16
                               : Type::f32;
  }
  // That a line of k values takes, with its scales and zeros.
  [[nodiscard]] double bytes(size_t k) const;
  // Whether a value is a difference of two parts, which a kernel may sum apart.
  [[nodiscard]] bool has_offset() const;

  // The most that a stored scale is multiplied by, to give the two parts' magnitudes.
  [[nodiscard]] double largest_multiple() const;
};

// Throws an Error that names the cause.
void require_valid(const Quantisation& form);

// Such as "q4_0" or "u4/32".
std::string name(const Quantisation& form);
// Such as "u4 in groups of 32, with f16 scales and the zero 8".
std::string describe(const Quantisation& form);

}  // namespace ulpscope
