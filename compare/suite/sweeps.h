// Shapes that no draw by class would give. All are inside the space.
#pragma once

#include <span>
#include <vector>

#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/suite/space.h"

namespace ulpscope {

// On each axis, the least size with each remainder of 64 that no `known` shape has. With no
// conditions that is every size to 64.
std::vector<Sizes> remainder_sweep(const Space& space, std::span<const Sizes> known, Random random);

// Pairs of shapes that differ by one on one axis, the first inside the space and the second not.
std::vector<std::pair<Sizes, Sizes>> edges(const Space& space, std::span<const Sizes> known,
                                           Random random);

// Each axis past `times` its extreme, or as far as conditions and cost allow, with the others tiny.
std::vector<Sizes> extremes(const Space& space, int64_t times, Random random);

// The shape that is nearest above the corner's, unless the space has none near.
std::optional<Sizes> corner_shape(const Space& space, const Corner& corner, Random random);

}  // namespace ulpscope
