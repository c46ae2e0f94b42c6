// The part of a suite that depends on the seed: the covering design with its sweeps, for the
// whole of a contract and again for each of its regions.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ulpscope/compare/suite/traits.h"

namespace ulpscope {

struct Drawn {
  Sizes sizes;
  Traits traits = {};
  std::optional<size_t> region;  // The one of `regions_of` that its case must be in.
};

// The contract's, without repeats, and as they are on a small device and on a large one.
std::vector<Expression> regions_of(const Contract& contract);

// `known` are the suite's other shapes.
std::vector<Drawn> draw_shapes(Suite suite, const Contract& contract, std::span<const Sizes> known,
                               uint64_t seed);

}  // namespace ulpscope
