// How work-groups and their items divide the work. Every kernel fills an m by n matrix, and names
// the first row and column of its work-group `top` and `left`, and those of its item `row` and
// `col`.
#pragma once

#include "ulpscope/gpu/forms/draft.h"

namespace ulpscope::forms {

// A row, a column or a term.
struct Coordinate {
  Text at;
  Text limit;  // The size that it may reach or pass. Empty if it stays inside.

  // Empty if it always is.
  [[nodiscard]] Text is_inside() const { return limit.empty() ? "" : at + " < " + limit; }
  [[nodiscard]] Coordinate operator+(const Text& more) const { return {plus(at, more), limit}; }
};

// x runs along n, y along m and z along k.
struct Axis {
  int items = 1;  // Of a work-group.
  int count = 1;  // Rows of an item, or its vectors of columns.
  int lanes = 1;
  bool strided = false;
  Text id;           // The item's number along it.
  Coordinate first;  // The item's first row or column.

  [[nodiscard]] int tile() const { return items * count * lanes; }
  // Where the i-th row or vector of an item is in its work-group's tile.
  [[nodiscard]] Text offset(const Text& item, const Text& i) const;
  // Where this item's is in the matrix.
  [[nodiscard]] Coordinate at(const Text& i) const { return first + offset("0", i); }
};

struct Grid {
  explicit Grid(const Form& form);

  [[nodiscard]] int items() const { return x.items * y.items * z.items; }
  // The number in its work-group of the item with this x and z, and this item's y.
  [[nodiscard]] Text item(const Text& x_id, const Text& z_id) const;
  [[nodiscard]] Text item() const { return item(x.id, z.id); }

  Axis x, y, z;
};

// Declares the ids and positions, and writes `body` for each tile of the work-group.
void for_each_tile(Draft& draft, const Statements& body);

// The sizes of the launch, as expressions of `form_rows` and `form_cols`.
struct LaunchSizes {
  std::vector<Text> global, local;
};
LaunchSizes launch_sizes(const Form& form);

}  // namespace ulpscope::forms
