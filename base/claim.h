// The arithmetic that a kernel says it does. This is what is put to the test.
#pragma once

#include <string>

#include "ulpscope/base/names.h"
#include "ulpscope/base/type.h"

namespace ulpscope {

enum class Accumulate { f32, f16, i32 };
Names names_of(Accumulate);

// Tensor cores truncate their sums.
enum class Rounding { nearest, truncate };
Names names_of(Rounding);

// A format that input values may be rounded to, in either direction, before they are used.
enum class Inputs { stored, f16, bf16, tf32 };
Names names_of(Inputs);

struct Claim {
  Accumulate accumulate = Accumulate::f32;
  Rounding rounding = Rounding::nearest;
  Inputs inputs = Inputs::stored;

  auto operator<=>(const Claim&) const = default;
};

// What operands of this type are summed in, unless a claim says otherwise.
constexpr Accumulate usual_accumulator(Type operands) {
  return is_integer(operands) ? Accumulate::i32 : Accumulate::f32;
}

// Throws an Error if operands of this type cannot be summed in that accumulator.
void require_accumulator(Accumulate accumulator, Type operands);

// Reads an accumulator's name. Throws an Error unless it suits operands of this type.
Accumulate parse_accumulator(std::string_view text, Type operands);

// Such as "f32 sums, truncated".
std::string describe(const Claim& claim);

}  // namespace ulpscope
