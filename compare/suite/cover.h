// The covering design. A trigger is a condition on each factor, all of which a fault needs at once.
// Cases are chosen one by one, each to meet the most triggers that are still unmet, for its cost.
#pragma once

#include <span>
#include <vector>

#include "ulpscope/compare/suite/factor.h"

namespace ulpscope {

// A value for each factor: the space's axes, and then the traits.
using Point = std::vector<int64_t>;

struct CoverOptions {
  double budget;
  // So many unmet triggers stand for them all. Each that is met gives way to a new one, so that the
  // cases fit the model and not the sample.
  size_t sample;
  std::vector<Factor> traits;
  // After `most_shapes` cases, the sizes in `shaping` only repeat as they have been together.
  SlotSet shaping;
  size_t most_shapes = 0;
};

// `known` are shapes that are tried anyway. Every point is inside the space.
std::vector<Point> cover(const Space& space, std::span<const Sizes> known,
                         const CoverOptions& options, Random random);

Sizes sizes_at(const Point& point, size_t axes);

}  // namespace ulpscope
