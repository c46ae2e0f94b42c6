// Tiles of the factors in local memory, and the barriers between copying and using them.
#pragma once

#include "ulpscope/gpu/forms/operands.h"

namespace ulpscope::forms {

// Terms that the factors are at hand for.
struct Stretch {
  Text base = "0";    // The first one's number.
  Text count = "k";   // Those past k are zero.
  Text buffer = "0";  // Which tile holds them, if there are two.
};

bool is_staged(const Form& form, const Text& factor);

// Goes through k a tile at a time, and writes `use` for each.
void for_each_stretch(Draft& draft, const std::function<void(const Stretch&)>& use);

// Where term `t` of a row of a, or of a column of b, is in its tile.
Text tile_position(const Form& form, const Text& factor, const Text& buffer, const Text& line,
                   const Text& t);

}  // namespace ulpscope::forms
