// Drawing forms at random.
#pragma once

#include <cstdint>

#include "ulpscope/gpu/forms/form.h"

namespace ulpscope::forms {

// The same on every machine.
Form draw(uint64_t seed, uint64_t number);

}  // namespace ulpscope::forms
