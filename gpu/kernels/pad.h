// Copies a row-major matrix into a larger one, with zeros round it. The including file defines the
// type Padded. One work-item an element; padded_count is a whole number of rows.
#pragma once

#include "common.h"

KERNEL(COPY_ITEMS, 1)
void pad(global const Padded* source, ulong offset, int stride, int rows, int cols,
         global Padded* padded, int padded_cols, ulong padded_count) {
  const size_t index = get_global_id(0);
  if (index >= padded_count) return;
  const size_t row = index / padded_cols, col = index % padded_cols;
  padded[index] = row < rows && col < cols ? source[offset + row * stride + col] : 0;
}
