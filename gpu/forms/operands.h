// The operands of a form: their types, their parameters, and loading and storing their elements.
// In the source they are a, b, c and bias, whatever the operation calls them.
#pragma once

#include "ulpscope/gpu/forms/grid.h"
#include "ulpscope/gpu/forms/vectors.h"

namespace ulpscope::forms {

struct Operand {
  Text name;
  Text role;  // Its name in the kernel file.
  Text type;
  Text memory = "global";   // Or "constant" or "image".
  bool by_columns = false;  // As the kernel file has it.
  Text rows, cols;          // As the source sees it. The weights of a layer are k by n there.
  bool rows_are_adjacent = false;
  Text stride;

  [[nodiscard]] bool is_image() const { return memory == "image"; }
};

// `name` is "a", "b", "c" or "bias".
Operand operand(const Form& form, const Text& name);
std::vector<Operand> operands(const Form& form);

// Adds the operands' parameters, and moves their pointers by their offsets.
void declare_operands(Draft& draft);

// Where an element is in a buffer.
Text position(const Draft& draft, const Operand& of, const Text& row, const Text& col);

// An element as a `real`. One past the last term is zero, and one past another edge is any number.
Text load(Draft& draft, const Operand& from, const Coordinate& row, const Coordinate& col);

// The elements from this one on, down a column or along a row.
Lanes load_lanes(Draft& draft, const Operand& from, const Coordinate& row, const Coordinate& col,
                 bool down);

// One element of the texel at this position of an image, as a `real`.
Text load_texel(Draft& draft, const Operand& from, const Text& x, const Text& y, const Text& lane);

// Stores an element of c.
void store(Draft& draft, const Text& row, const Text& col, const Text& value);

// The type of OpenCL C that an operand's elements are stored as.
Text stored_type(const Operand& of);

}  // namespace ulpscope::forms
