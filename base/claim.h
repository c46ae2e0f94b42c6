// The arithmetic that a kernel says it does. This is what is put to the test.
#pragma once

#include <string>

#include "ulpscope/base/names.h"
#include "ulpscope/base/type.h"

namespace ulpscope {

// f22 is what tensor cores sum 8-bit floats in: f32's range, and 14 bits.
enum class Accumulate { f32, f16, i32, f22 };
Names names_of(Accumulate);

// Tensor cores `truncate`: they add a block of terms at once, and drop the low bits. `toward_zero`
// allows that in every operation.
enum class Rounding { nearest, truncate, toward_zero };
Names names_of(Rounding);

// A format that input values may be rounded to, in either direction, before they are used.
enum class Inputs { stored, f16, bf16, tf32 };
Names names_of(Inputs);

// What parts of a split sum, or the product before c or the bias is added, may be stored in.
enum class Partials { wide, f16, bf16 };
Names names_of(Partials);

// What each product may be rounded to before it is summed.
enum class Products { wide, f16 };
Names names_of(Products);

struct Claim {
  Accumulate accumulate = Accumulate::f32;
  Rounding rounding = Rounding::nearest;
  Inputs inputs = Inputs::stored;
  Partials partials = Partials::wide;
  Products products = Products::wide;
  bool finite = false;  // Nothing is promised where there are infinities or NaNs.

  auto operator<=>(const Claim&) const = default;
};

// What operands of this type are summed in, unless a claim says otherwise.
constexpr Accumulate usual_accumulator(Type operands) {
  return is_integer(operands) ? Accumulate::i32 : Accumulate::f32;
}

// Throws an Error if operands of this type cannot be summed as claimed.
void require_claim_fits(const Claim& claim, Type operands);

// Reads an accumulator's name. Throws an Error unless it suits operands of this type.
Accumulate parse_accumulator(std::string_view text, Type operands);

// What to type for `claim` where `from` is the default: `--partials f16`, and `partials = "f16"`.
std::string as_options(const Claim& claim, const Claim& from = {});
std::string as_keys(const Claim& claim, const Claim& from = {});

// Such as "f32 sums, truncated".
std::string describe(const Claim& claim);

}  // namespace ulpscope
