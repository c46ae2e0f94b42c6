// What a case has besides its shape and data: scalars, offsets and strides.
#pragma once

#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/suite/cover.h"

namespace ulpscope {

// Each value but `any` is a level of the covering design.
struct Traits {
  enum class Scalar : uint8_t { any, neutral, active };  // Neutral is alpha = 1, or beta = 0.
  // `odd` has every offset and stride odd, and `mixed` each operand its own way.
  enum class Layout : uint8_t { any, packed, aligned, odd, mixed };

  Scalar alpha = Scalar::any, beta = Scalar::any;
  Layout layout = Layout::any;
};

// Those that the contract lets vary, and the traits at levels of those.
std::vector<Factor> trait_factors(const Contract& contract);
Traits traits_at(const Contract& contract, std::span<const int64_t> levels);

// Gives a case with its sizes and data the rest.
void choose_rest(const Contract& contract, const Traits& traits, Random random, Case& test);

}  // namespace ulpscope
