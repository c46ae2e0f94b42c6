// The arithmetic that a result may have come from.
#pragma once

#include <optional>

#include "ulpscope/base/claim.h"
#include "ulpscope/reference/format.h"

namespace ulpscope {

// A claim, with what the device, the build options and the use of images add to it.
struct Arithmetic {
  Claim claim;
  bool flush_f32 = false;  // Subnormals of f32, bf16 and tf32 may count as zero.
  bool flush_f16 = false;  // Likewise those of f16.
  bool image_input = false;
  // Subnormals may flush, and halves round toward zero, as it is stored.
  bool image_output = false;
  bool truncate_f16 = false;  // Whatever is rounded to half may go toward zero.

  // Whether sums may lose a whole step, and whether each rounding to a format may.
  [[nodiscard]] bool truncates() const;
  [[nodiscard]] bool rounds_toward_zero(const Format& format) const;
  [[nodiscard]] bool flushes(const Format& format) const;
};

// Tensor cores sum 8-bit floats in f22, and libraries move that sum to f32 after so many terms. It
// is exact if each product is a whole number below the last of these.
constexpr Format kF22 = {14, -126, 0x1.fff8p127};
constexpr size_t kFp8Terms = 128;
constexpr double kExactFp8Term = power_of_two(kF22.precision) / kFp8Terms;

constexpr bool are_8_bit_floats(Type a, Type b) {
  return is_float(a) && is_float(b) && bit_width(a) == 8 && bit_width(b) == 8;
}

// For a floating-point claim.
Format accumulator_format(const Claim& claim);

// A split sum may be added up in its partials' type from at most this many parts.
constexpr size_t kMaxParts = 32;

// What parts of a sum, and what products, may be stored in, if that is claimed.
std::optional<Format> partial_format(const Claim& claim);
std::optional<Format> product_format(const Claim& claim);

// The sums that nothing in the claim rounds, within the range that products have too.
Format sum_format(const Claim& claim);

// What input values may be rounded to: by the claim, or on their way into a half accumulator.
std::optional<Format> narrowed_format(const Claim& claim);

// The values of `type` that the claimed arithmetic takes in unchanged.
Format kept_format(Type type, const Claim& claim);

}  // namespace ulpscope
