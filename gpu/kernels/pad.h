// Copies a row-major matrix into a larger one of `padded_size` rows and columns, with zeros round
// it. One work-item an element. The including file defines the type Padded.
#pragma once

#include "common.h"

KERNEL(COPY_ITEMS, 1)
void pad(global const Padded* source, ulong offset, int stride, int rows, int cols,
         global Padded* padded, int2 padded_size) {
  const size_t index = get_global_id(0), row = index / padded_size.y, col = index % padded_size.y;
  if (row >= padded_size.x) return;
  padded[index] = row < rows && col < cols ? source[offset + row * stride + col] : 0;
}
