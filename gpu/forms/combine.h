// Passing the variable `value` between the items of a work-group.
#pragma once

#include "ulpscope/gpu/forms/draft.h"

namespace ulpscope::forms {

// Leaves the first item along k with the sum of those items' values.
void combine(Draft& draft);

// Swaps values with the item that mirrors this one along n, and returns that item's x.
Text exchange(Draft& draft);

// Adds `value` to the 32 bits at `pointer`, which is into this address space.
void add_atomically(Draft& draft, const Text& space, const Text& pointer, const Text& value);

}  // namespace ulpscope::forms
