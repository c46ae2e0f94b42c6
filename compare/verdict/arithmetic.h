// The arithmetic that a result may have come from.
#pragma once

#include <optional>

#include "ulpscope/base/claim.h"
#include "ulpscope/reference/format.h"

namespace ulpscope {

// A claim, with what the device, the build options and the use of images add to it.
struct Arithmetic {
  Claim claim;
  bool flush_f32 = false;    // Subnormals of f32, bf16 and tf32 may count as zero.
  bool flush_f16 = false;    // Likewise those of f16.
  bool finite_only = false;  // Nothing is promised where there are infinities or NaNs.
  bool image_input = false;
  // Subnormals may flush, and halves round toward zero, as it is stored.
  bool image_output = false;
  bool truncate_f16 = false;  // Whatever is rounded to half may go toward zero.

  [[nodiscard]] bool truncates() const { return claim.rounding == Rounding::truncate; }
  [[nodiscard]] bool flushes(const Format& format) const;
};

// For a floating-point claim.
Format accumulator_format(const Claim& claim);

// What input values may be rounded to: by the claim, or on their way into a half accumulator.
std::optional<Format> narrowed_format(const Claim& claim);

// The values of `type` that the claimed arithmetic takes in unchanged.
Format kept_format(Type type, const Claim& claim);

}  // namespace ulpscope
