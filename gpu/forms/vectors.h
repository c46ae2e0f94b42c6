// Taking vectors apart and putting them together. A vector of one lane is a scalar.
#pragma once

#include "ulpscope/gpu/forms/draft.h"

namespace ulpscope::forms {

// Where a vector's lanes come from.
struct Lanes {
  std::function<Text(const Text& lane)> value;
  Text whole;     // One load that gives them all, if there is one.
  Text is_whole;  // When that may be used. Empty for always.
};

// Declares a vector of the form's width. `name` is also the start of any other names that it needs.
void gather(Draft& draft, const Text& name, const Lanes& lanes);

// Writes `body` for each lane of the vector `name`, which has the form's width.
void for_each_lane(Draft& draft, const Text& name,
                   const std::function<void(const Text& lane, const Text& value)>& body);

// Declares `total` as the sum of the lanes of the vector `name`.
void sum_lanes(Draft& draft, const Text& name, const Text& total);

}  // namespace ulpscope::forms
