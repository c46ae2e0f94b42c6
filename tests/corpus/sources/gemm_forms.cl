// Legal ways to compute a GEMM, one output a work-item. FORM chooses one.
#include "numbers.h"

enum {
  IN_ORDER,
  REVERSED,
  ROTATED,
  LANES,
  PAIRWISE,
  UNFUSED,
  MAD,
  ALPHA_ON_A,
  ALPHA_ON_B,
  ALPHA_ON_BLOCKS,
  ALPHA_ZERO_SHORTCUT,
  BETA_FIRST,
  COMPENSATED,
  TRUNCATING,
  DOUBLE_SUM,
};

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double wide;
#else
typedef float wide;
#endif

// NARROW names the format that inputs are narrowed to, and the direction.
enum { UNCHANGED, F16, F16_CUT, BF16, BF16_CUT, TF32, TF32_CUT };

float narrow(float x) {
  if (NARROW == F16) return round_to_half(x);
  if (NARROW == F16_CUT) return cut_to_half(x);
  if (NARROW == BF16) return round_to(x, 8);
  if (NARROW == BF16_CUT) return cut_to(x, 8);
  if (NARROW == TF32) return round_to(x, 11);
  if (NARROW == TF32_CUT) return cut_to(x, 11);
  return x;
}

float dot_in_lanes(global const float* a, global const float* b, long b_stride, int k) {
  float total = 0;
  for (int lane = 0; lane < LANE_COUNT; ++lane) {
    float sum = 0;
    for (int i = lane; i < k; i += LANE_COUNT) sum = fma(a[i], b[i * b_stride], sum);
    total += sum;
  }
  return total;
}

// Merges sums of equal length, as a binary counter carries. It takes two terms a step because
// rusticl 22.3 on llvmpipe gives wrong results once a work-item's loops pass 65,535 steps in all.
float dot_pairwise(global const float* a, global const float* b, long b_stride, int k) {
  float pending[32];
  int depth = 0;
  for (int i = 0; i < k; i += 2) {
    float sum = a[i] * b[i * b_stride];
    if (i + 1 < k) sum += a[i + 1] * b[(i + 1) * b_stride];
    for (int carry = i / 2; carry & 1; carry >>= 1) sum += pending[--depth];
    pending[depth++] = sum;
  }
  float total = 0;
  while (depth > 0) total += pending[--depth];
  return total;
}

// Kahan's sum, which turns an infinity into a NaN.
float dot_compensated(global const float* a, global const float* b, long b_stride, int k) {
  float sum = 0, excess = 0;
  for (int i = 0; i < k; ++i) {
    const float term = fma(a[i], b[i * b_stride], -excess);
    const float next = sum + term;
    excess = (next - sum) - term;
    sum = next;
  }
  return sum;
}

float dot_wide(global const float* a, global const float* b, long b_stride, int k) {
  wide sum = 0;
  for (int i = 0; i < k; ++i) sum += (wide)a[i] * b[i * b_stride];
  return sum;
}

float add_product(float x, float y, float sum) {
  if (FORM == UNFUSED) return sum + x * y;
  if (FORM == MAD) return mad(x, y, sum);
  if (FORM == TRUNCATING) return add_truncating(sum, x * y);
  return fma(x, y, sum);
}

kernel void gemm(global const float* a, global const float* b, global float* c, int m, int n, int k,
                 float alpha, float beta, int4 offsets, int4 strides) {
  const long4 offset = convert_long4(offsets), stride = convert_long4(strides);
  const int col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  a += offset.x + row * stride.x;
  b += offset.y + col;
  c += offset.z + row * stride.z + col;
  const float old = beta == 0 ? 0 : beta * *c;
  if (FORM == ALPHA_ZERO_SHORTCUT && alpha == 0) {
    *c = old;
    return;
  }
  if (FORM == ALPHA_ON_BLOCKS) {
    *c = old;
    for (int i = 0; i < k; i += 24)
      *c += alpha * dot_in_lanes(a + i, b + i * stride.y, stride.y, min(24, k - i));
    return;
  }

  float sum = FORM == BETA_FIRST ? old : 0;
  if (FORM == LANES) {
    sum = dot_in_lanes(a, b, stride.y, k);
  } else if (FORM == PAIRWISE) {
    sum = dot_pairwise(a, b, stride.y, k);
  } else if (FORM == COMPENSATED) {
    sum = dot_compensated(a, b, stride.y, k);
  } else if (FORM == DOUBLE_SUM) {
    sum = dot_wide(a, b, stride.y, k);
  } else {
    for (int step = 0; step < k; ++step) {
      int i = step;
      if (FORM == REVERSED) i = k - 1 - step;
      if (FORM == ROTATED) i = (step + 5 * row + 3 * col) % k;
      float x = narrow(a[i]), y = narrow(b[i * stride.y]);
      if (FORM == ALPHA_ON_A || FORM == BETA_FIRST) x *= alpha;
      if (FORM == ALPHA_ON_B) y *= alpha;
      sum = add_product(x, y, sum);
    }
  }

  const bool scaled = FORM == ALPHA_ON_A || FORM == ALPHA_ON_B || FORM == BETA_FIRST;
  *c = add_product(scaled ? 1 : alpha, sum, FORM == BETA_FIRST ? 0 : old);
}
