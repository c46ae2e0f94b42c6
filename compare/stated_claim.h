// A claim as a user states it, on the command line or in Python.
#pragma once

#include <string>

#include "ulpscope/base/claim.h"

namespace ulpscope {

// A setting that is empty was not given.
struct StatedClaim {
  std::string accumulate, rounding, inputs, partials, products;
  bool finite = false, flush = false;

  [[nodiscard]] bool empty() const;
  // Throws an Error for an unknown name, or a claim that operands of this type cannot meet.
  [[nodiscard]] Claim parse(Type operands) const;
};

// Whether tensor-core sums are usual for these factors, and so are tried where no claim is stated.
constexpr bool suits_tensor_cores(Type a, Type b) {
  return std::max(bit_width(a), bit_width(b)) <= 16;
}

}  // namespace ulpscope
