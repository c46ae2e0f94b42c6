// Expands an NCHW tensor from image to image. Element (n, c, h, w) is lane c % 4 of the texel at
// x = (c / 4) * W + w, y = n * H + h. Sizes and factors come in the order n, c, h, w.
#include "expand_axis.h"
#include "image.h"

INLINE Lane lane_of(Texel texel, uint lane) {
  return lane & 2 ? (lane & 1 ? texel.w : texel.z) : (lane & 1 ? texel.y : texel.x);
}

// The texel of output channels 4 * block to 4 * block + 3, with zero in those that do not exist.
INLINE Texel gather_channels(read_only image2d_t input, uint4 size, uint4 times, uint block, uint w,
                             uint y) {
  Lane lanes[4];
  const uint channels = size.s1 * times.s1;
  const bool whole_texels = REPEAT ? times.s1 == 1 : times.s1 == 1 || size.s1 % 4 == 0;
  uint held = source_of(block * 4, size.s1, times.s1) / 4;
  Texel texel = READ_TEXEL(input, held * size.s3 + w, y);
  if (whole_texels && block * 4 + 4 <= channels) return texel;
  UNROLL for (uint lane = 0; lane < 4; ++lane) {
    lanes[lane] = 0;
    if (block * 4 + lane >= channels) continue;
    const uint channel = source_of(block * 4 + lane, size.s1, times.s1);
    if (channel / 4 != held) {
      held = channel / 4;
      texel = READ_TEXEL(input, held * size.s3 + w, y);
    }
    lanes[lane] = lane_of(texel, channel % 4);
  }
  return (Texel)(lanes[0], lanes[1], lanes[2], lanes[3]);
}

// A work-item takes one x of the output and ROWS of its rows, GROUP_Y apart, and writes each into
// up to COPIES copies along n. A group writes a solid block at each step, which suits tiled memory.
KERNEL(GROUP_X, GROUP_Y)
void expand(read_only image2d_t input, write_only image2d_t output, uint4 size, uint4 times) {
  const uint4 grown = size * times;
  const uint x = get_global_id(0), block = x / grown.s3;
  if (block * 4 >= grown.s1) return;

  const uint w = source_of(x % grown.s3, size.s3, times.s3);
  const uint first = get_global_id(2) * COPIES, end = min(first + COPIES, times.s0);
  for (uint i = 0; i < ROWS; ++i) {
    const uint row = (get_group_id(1) * ROWS + i) * GROUP_Y + get_local_id(1);
    const uint n = row / grown.s2, h = row % grown.s2;
    if (n >= size.s0) return;
    const uint y = n * size.s2 + source_of(h, size.s2, times.s2);
    const Texel texel = gather_channels(input, size, times, block, w, y);
    for (uint copy = first; copy < end; ++copy) {
      WRITE_TEXEL(output, x, target_of(n, copy, size.s0, times.s0) * grown.s2 + h, texel);
    }
  }
}
