// Expands an NCHW tensor of 32-bit elements from buffer to buffer, bit for bit. Sizes and factors
// come in the order n, c, h, w. A row is one (n, c, h).
#include "expand_axis.h"

// The output row that takes copy number `copy` of an input row.
INLINE size_t target_row(uint row, uint copy, uint4 size, uint4 times) {
  const uint4 grown = size * times;
  const uint n = target_of(row / size.s2 / size.s1, copy / times.s2 / times.s1, size.s0, times.s0);
  const uint c = target_of(row / size.s2 % size.s1, copy / times.s2 % times.s1, size.s1, times.s1);
  const uint h = target_of(row % size.s2, copy % times.s2, size.s2, times.s2);
  return ((size_t)n * grown.s1 + c) * grown.s2 + h;
}

// Writes four columns, `step` apart from `col` on, as far as the row reaches.
INLINE void write_columns(global uint* row, uint width, uint col, uint step, const uint* values) {
  if (width % 4 == 0) {
    *(global uint4*)(row + col) = vload4(0, values);
    return;
  }
  UNROLL for (uint i = 0; i < 4; ++i) {
    if (col + i * step < width) row[col + i * step] = values[i];
  }
}

// A work-item takes four columns of the output and one row of the input, and writes up to COPIES
// copies of them. Its columns are one vector where rows are whole vectors, and otherwise lie far
// apart; either way neighbouring items write side by side.
KERNEL(ITEMS, 1)
void expand(global const uint* input, global uint* output, uint4 size, uint4 times) {
  const uint width = size.s3 * times.s3, quads = ceildiv(width, 4);
  const uint row = get_global_id(0) / quads, quad = (uint)get_global_id(0) - row * quads;
  if (row >= size.s0 * size.s1 * size.s2) return;

  const uint col = width % 4 == 0 ? quad * 4 : quad, step = width % 4 == 0 ? 1 : quads;
  uint values[4];
  UNROLL for (uint i = 0; i < 4; ++i) {
    const uint source = source_of(min(col + i * step, width - 1), size.s3, times.s3);
    values[i] = input[(size_t)row * size.s3 + source];
  }

  const uint copies = times.s0 * times.s1 * times.s2;
  if (copies == 1) {
    // With a single write to pay for them, the divisions of target_row would set the pace.
    write_columns(output + (size_t)row * width, width, col, step, values);
    return;
  }
  const uint first = get_global_id(1) * COPIES, end = min(first + COPIES, copies);
  for (uint copy = first; copy < end; ++copy) {
    write_columns(output + target_row(row, copy, size, times) * width, width, col, step, values);
  }
}
