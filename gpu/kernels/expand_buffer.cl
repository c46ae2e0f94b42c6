// Expands an NCHW tensor of 32-bit elements from buffer to buffer, bit for bit. Sizes and factors
// come in the order n, c, h, w.
#include "expand_axis.h"

// Output columns col to col + 3 of one row.
INLINE uint4 gather_columns(global const uint* row, uint col, uint size, uint times) {
  uint source = source_of(col, size, times);
  uint copy = col - source * times;
  uint lanes[4];
  UNROLL for (int lane = 0; lane < 4; ++lane) {
    lanes[lane] = row[source];
    // Stepping saves a division for each column.
    if (!REPEAT || ++copy == times) {
      copy = 0;
      source = source + 1 == size ? 0 : source + 1;
    }
  }
  return (uint4)(lanes[0], lanes[1], lanes[2], lanes[3]);
}

// A work-item takes four columns of the output and one row of the input, and writes its share of
// the copies. So each input element comes from memory once, and neighbours write side by side.
KERNEL(ITEMS, 1)
void expand(global const uint* input, global uint* output, uint4 size, uint4 times) {
  const uint4 grown = size * times;
  const uint quads = ceildiv(grown.s3, 4);
  const uint row = get_global_id(0) / quads;
  const uint col = ((uint)get_global_id(0) - row * quads) * 4;
  const uint h = row % size.s2, c = row / size.s2 % size.s1, n = row / size.s2 / size.s1;
  if (n >= size.s0) return;

  const uint4 values = gather_columns(input + (size_t)row * size.s3, col, size.s3, times.s3);
  const uint copies = times.s0 * times.s1 * times.s2;
  for (uint copy = get_global_id(1); copy < copies; copy += get_global_size(1)) {
    const uint target_n = target_of(n, copy / times.s2 / times.s1, size.s0, times.s0);
    const uint target_c = target_of(c, copy / times.s2 % times.s1, size.s1, times.s1);
    const uint target_h = target_of(h, copy % times.s2, size.s2, times.s2);
    const size_t target_row = (size_t)(target_n * grown.s1 + target_c) * grown.s2 + target_h;
    global uint* target = output + target_row * grown.s3 + col;
    if (grown.s3 % 4 == 0) {
      *(global uint4*)target = values;
    } else {
      target[0] = values.x;
      if (col + 1 < grown.s3) target[1] = values.y;
      if (col + 2 < grown.s3) target[2] = values.z;
      if (col + 3 < grown.s3) target[3] = values.w;
    }
  }
}
