// Expands an NCHW tensor from image to image. Element (n, c, h, w) is lane c % 4 of the texel at
// x = (c / 4) * W + w, y = n * H + h. Sizes and factors come in the order n, c, h, w.
#include "expand_axis.h"
#include "image.h"

INLINE Lane lane_of(Texel texel, uint lane) {
  return lane & 2 ? (lane & 1 ? texel.w : texel.z) : (lane & 1 ? texel.y : texel.x);
}

// Gathers the input's `channels` at (w, y) into the first `count` lanes, and zeroes the rest.
INLINE Texel gather_channels(read_only image2d_t input, const uint* channels, uint count,
                             uint width, uint w, uint y) {
  Lane lanes[4];
  Texel texel;
  UNROLL for (uint i = 0; i < 4; ++i) {
    if (i == 0 || channels[i] / 4 != channels[i - 1] / 4) {
      texel = READ_TEXEL(input, channels[i] / 4 * width + w, y);
    }
    lanes[i] = i < count ? lane_of(texel, channels[i] % 4) : 0;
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
  const uint count = min(grown.s1 - block * 4, 4u);
  uint channels[4];
  bool whole_texel = true;
  UNROLL for (uint i = 0; i < 4; ++i) {
    channels[i] = source_of(block * 4 + min(i, count - 1), size.s1, times.s1);
    whole_texel &= channels[i] == channels[0] / 4 * 4 + i;
  }

  const uint first = get_global_id(2) * COPIES, end = min(first + COPIES, times.s0);
  for (uint i = 0; i < ROWS; ++i) {
    const uint row = (get_group_id(1) * ROWS + i) * GROUP_Y + get_local_id(1);
    const uint n = row / grown.s2, h = row % grown.s2;
    if (n >= size.s0) return;
    const uint y = n * size.s2 + source_of(h, size.s2, times.s2);
    const Texel texel = whole_texel ? READ_TEXEL(input, channels[0] / 4 * size.s3 + w, y)
                                    : gather_channels(input, channels, count, size.s3, w, y);
    for (uint copy = first; copy < end; ++copy) {
      WRITE_TEXEL(output, x, target_of(n, copy, size.s0, times.s0) * grown.s2 + h, texel);
    }
  }
}
