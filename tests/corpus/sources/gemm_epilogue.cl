// C = activation(A * B + bias) for a packed batch. With HALF, A, B and C are halves.
#include "activations.h"

enum {
  NONE,
  ACTIVATION_BEFORE_BIAS,
  EDGE_TILE_NOT_ACTIVATED,
  ROW_BIAS_BY_COLUMN,
  INPUTS_IN_HALF,
  BIAS_IN_FIRST_MATRIX_ONLY,
  ACTIVATION_ONLY_WITH_BIAS,
  SUM_IN_HALF_BEFORE_BIAS,
};

float through_half(float x) {
  ushort bits;
  vstore_half(x, 0, (private half*)&bits);
  return vload_half(0, (private const half*)&bits);
}

float load(global const void* from, long at) {
  const float x = HALF ? vload_half(at, (global const half*)from) : ((global const float*)from)[at];
  return FAULT == INPUTS_IN_HALF ? through_half(x) : x;
}

kernel void gemm(global const void* a, global const void* b, global const float* bias,
                 global void* c, int m, int n, int k) {
  const int col = get_global_id(0), row = get_global_id(1), matrix = get_global_id(2);
  if (row >= m || col >= n) return;
  const long line = (long)matrix * m + row;
  float sum = 0;
  for (long i = 0; i < k; ++i)
    sum = fma(load(a, line * k + i), load(b, ((long)matrix * k + i) * n + col), sum);
  if (FAULT == SUM_IN_HALF_BEFORE_BIAS) sum = through_half(sum);

  const int unit = FAULT == ROW_BIAS_BY_COLUMN ? min(col, m - 1) : ROW_BIAS ? row : col;
  const bool dropped = FAULT == BIAS_IN_FIRST_MATRIX_ONLY && matrix > 0;
  const float shift = !bias || dropped ? 0 : bias[unit];
  float result = FAULT == ACTIVATION_BEFORE_BIAS ? activate(sum) + shift : activate(sum + shift);
  if (FAULT == EDGE_TILE_NOT_ACTIVATED && n > 32 && col >= n / 32 * 32) result = sum + shift;
  if (FAULT == ACTIVATION_ONLY_WITH_BIAS && !bias) result = sum;

  if (HALF) {
    vstore_half(result, line * n + col, (global half*)c);
  } else {
    ((global float*)c)[line * n + col] = result;
  }
}
