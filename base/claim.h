// The arithmetic that a kernel says it does. This is what is put to the test.
#pragma once

#include "ulpscope/base/names.h"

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

}  // namespace ulpscope
