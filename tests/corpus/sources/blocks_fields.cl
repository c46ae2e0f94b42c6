// Stacks of products with a Q4_0 B, whose scales and codes have a buffer each. LANES work-items
// share an output. Codes are masked where they lie in 16 bits, and A is divided to make up for it.
#include "numbers.h"

enum {
  NONE,
  SCALES_IGNORE_OFFSET,
  SCALES_IGNORE_STRIDE,
  SCALES_OF_FIRST_HEAD,
  REMAINDER_LOST,
  SIGNED_TOP_NIBBLE,
  PLAIN_SUM_IN_HALF,
};

float block_product(global const float* x, global const ushort* words) {
  float products = 0, plain = 0;
  for (int i = 0; i < 8; ++i, x += 2) {
    const int word = FAULT == SIGNED_TOP_NIBBLE ? (short)words[i] : words[i];
    products += x[0] * (word & 0xf) + x[16] / 16 * (word & 0xf0);
    products += x[1] / 256 * (word & 0xf00) + x[17] / 4096 * (word & ~0xfff);
    plain += x[0] + x[1] + x[16] + x[17];
  }
  return products - 8 * (FAULT == PLAIN_SUM_IN_HALF ? round_to(plain, 11) : plain);
}

// B's offset and strides are in blocks.
kernel void gemm(global const float* a, global const half* scales, global const ushort* codes,
                 global float* c, int m, int n, int k, int heads, int repeat, long offset,
                 long stride, long batch_stride, long heads_stride) {
  local float parts[LANES];
  const int lane = get_local_id(0), blocks = k / 32;
  const long col = get_group_id(0), row = get_global_id(1), matrix = get_global_id(2);
  const long head = matrix % heads / repeat;
  const long first = offset + matrix / heads * batch_stride + head * heads_stride + col * stride;
  long first_scale = first;
  if (FAULT == SCALES_IGNORE_OFFSET) first_scale -= offset;
  if (FAULT == SCALES_IGNORE_STRIDE) first_scale -= col * (stride - blocks);
  if (FAULT == SCALES_OF_FIRST_HEAD && repeat > 1) first_scale -= head * heads_stride;
  const int end = FAULT == REMAINDER_LOST && blocks > LANES ? blocks / LANES * LANES : blocks;

  a += (matrix * m + row) * k;
  float sum = 0;
  for (int b = lane; b < end; b += LANES) {
    sum += vload_half(first_scale + b, scales) * block_product(a + b * 32, codes + (first + b) * 8);
  }
  parts[lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane > 0) return;
  for (int i = 1; i < LANES; ++i) sum += parts[i];
  c[(matrix * m + row) * n + col] = sum;
}
