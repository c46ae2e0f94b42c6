// Expand for buffers and images. Coordinates and sizes are (n, c, h, w).
#include "numbers.h"

enum {
  NONE,
  REPEATS_CHANNELS,
  SWAPS_H_AND_W,
  INDEX_IN_16_BITS,
  SKIPS_LAST_ELEMENT,
  WRITES_PAST_END,
  LOSES_SIGN_OF_ZERO,
  FLUSHES,
  THROUGH_HALF,
  SPARE_LANES_SET,
  COPIES_WHOLE_TEXELS,
  FIRST_SAMPLE_ONLY,
  NORMALIZED_SAMPLER,
};

int4 source_of(int4 to, int4 size, int4 times) {
  int4 from = REPEAT ? to / times : to % size;
  if (FAULT == REPEATS_CHANNELS) from.y = to.y / times.y;
  if (FAULT == SWAPS_H_AND_W && size.z == size.w) from = from.xywz;
  if (FAULT == FIRST_SAMPLE_ONLY && to.x >= size.x) from.x = 0;
  return from;
}

float spoil(float x) {
  if (FAULT == LOSES_SIGN_OF_ZERO && x == 0) return as_float(as_uint(x) & 0x7fffffff);
  if (FAULT == FLUSHES && fabs(x) < FLT_MIN) return copysign(0, x);
  if (FAULT == THROUGH_HALF) return round_to_half(x);
  return x;
}

kernel void expand_buffer(global const float* input, global float* output, int4 size, int4 times) {
  const int4 out = size * times;
  const int at = get_global_id(0), count = out.x * out.y * out.z * out.w;
  if (at >= count || (FAULT == SKIPS_LAST_ELEMENT && count > 256 && at == count - 1)) return;
  const int4 to = at / (int4)(out.y * out.z * out.w, out.z * out.w, out.w, 1) % out;
  const int4 from = source_of(to, size, times);
  const int index = ((from.x * size.y + from.y) * size.z + from.z) * size.w + from.w;
  output[at] = spoil(input[FAULT == INDEX_IN_16_BITS ? (ushort)index : index]);
  if (FAULT == WRITES_PAST_END && at == count - 1 && count % 2 == 1) output[count] = output[at];
}

constant sampler_t by_texel = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant sampler_t by_fraction =
    CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

float read_element(read_only image2d_t input, int4 at, int4 size) {
  const int2 place = (int2)(at.y / 4 * size.w + at.w, at.x * size.z + at.z);
  const float4 texel = FAULT == NORMALIZED_SAMPLER
                           ? read_imagef(input, by_fraction, convert_float2(place))
                           : read_imagef(input, by_texel, place);
  const float2 pair = at.y & 2 ? texel.hi : texel.lo;
  return spoil(at.y & 1 ? pair.y : pair.x);
}

float output_element(read_only image2d_t input, int4 to, int4 size, int4 times) {
  if (to.y >= size.y * times.y && FAULT != SPARE_LANES_SET) return 0;
  int4 from = source_of(to, size, times);
  if (FAULT == COPIES_WHOLE_TEXELS) from.y = to.y % ((size.y + 3) / 4 * 4);
  return read_element(input, from, size);
}

kernel void expand_image(read_only image2d_t input, write_only image2d_t output, int4 size,
                         int4 times) {
  const int4 out = size * times;
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= get_image_width(output) || y >= get_image_height(output)) return;
  const int4 to = (int4)(y / out.z, x / out.w * 4, y % out.z, x % out.w);
  const int4 next = (int4)(0, 1, 0, 0);
  const float4 texel = (float4)(output_element(input, to, size, times),
                                output_element(input, to + next, size, times),
                                output_element(input, to + 2 * next, size, times),
                                output_element(input, to + 3 * next, size, times));
  write_imagef(output, (int2)(x, y), texel);
}
