// C = A * B from halves. HALF_SUM and HALF_OUTPUT narrow the accumulator and C.
#include "numbers.h"

#ifndef PARTS
#define PARTS 0  // How many parts of the sum are stored as halves.
#endif

enum { NONE, PRODUCT_IN_HALF, SUM_SPILLED_TO_HALF, FLUSHES_HALVES, OUTPUT_CUT, OUTPUT_SATURATES };

float load(global const half* from, int at) {
  const float x = vload_half(at, from);
  return FAULT == FLUSHES_HALVES ? flush_below(x, 0x1p-14f) : x;
}

kernel void gemm(global const half* a, global const half* b, global void* c, int m, int n, int k) {
  const int col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  float sum = 0, stored = 0;
  for (int i = 0; i < k; ++i) {
    const float product = load(a, row * k + i) * load(b, i * n + col);
    sum += HALF_SUM || FAULT == PRODUCT_IN_HALF ? round_to_half(product) : product;
    if (HALF_SUM || (FAULT == SUM_SPILLED_TO_HALF && i % 256 == 255)) sum = round_to_half(sum);
    if (PARTS && (i + 1 == k || (i + 1) * PARTS / k != i * PARTS / k)) {
      stored = round_to_half(stored + round_to_half(sum));
      sum = 0;
    }
  }
  if (PARTS) sum = stored;
  if (FAULT == OUTPUT_CUT) sum = cut_to(sum, 10);
  if (FAULT == OUTPUT_SATURATES && fabs(sum) > 65504) sum = copysign(65504, sum);
  if (HALF_OUTPUT) {
    vstore_half_rte(sum, row * n + col, (global half*)c);
  } else {
    ((global float*)c)[row * n + col] = sum;
  }
}
