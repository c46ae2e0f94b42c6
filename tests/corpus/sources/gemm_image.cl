// C = A * B between images, one texel of C a work-item.

enum { NONE, SPARE_LANES_SET, LOSES_PARTIAL_TEXEL, SWAPS_LANES, X_IN_8_BITS };

constant sampler_t zero_outside =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void gemm(read_only image2d_t a, read_only image2d_t b, write_only image2d_t c, int m, int n,
                 int k) {
  const int quad = get_global_id(0), row = get_global_id(1);
  if (row >= m || quad * 4 >= n) return;
  const int b_x = FAULT == X_IN_8_BITS ? (uchar)quad : quad;
  const int end = FAULT == LOSES_PARTIAL_TEXEL && k > 4 ? k / 4 * 4 : k;
  float4 sum = 0;
  for (int i = 0; i < end; i += 4) {
    float4 x = read_imagef(a, zero_outside, (int2)(i / 4, row));
    if (FAULT == SWAPS_LANES) x = x.xywz;
    sum += x.x * read_imagef(b, zero_outside, (int2)(b_x, i));
    sum += x.y * read_imagef(b, zero_outside, (int2)(b_x, i + 1));
    sum += x.z * read_imagef(b, zero_outside, (int2)(b_x, i + 2));
    sum += x.w * read_imagef(b, zero_outside, (int2)(b_x, i + 3));
  }
  const float4 spare = FAULT == SPARE_LANES_SET ? sum.xxxx : (float4)0;
  write_imagef(c, (int2)(quad, row), select(spare, sum, quad * 4 + (int4)(0, 1, 2, 3) < n));
}
