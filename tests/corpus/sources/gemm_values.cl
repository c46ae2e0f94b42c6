// A GEMM that addresses every element rightly, with a FAULT in its arithmetic.
#include "numbers.h"

enum {
  A_LOSES_A_BIT,
  B_ROUNDED_TO_22_BITS,
  INPUTS_TF32,
  INPUTS_HALF_RANGE,
  INPUTS_CUT_AT_LONG_K,
  INPUTS_CUT_IN_TAIL,
  INPUTS_CUT_IN_ONE_COLUMN,
  INPUTS_CUT_IN_ONE_TERM,
  INPUTS_CUT_ON_ALIGNED_PATH,
  INPUTS_BF16,
  PRODUCT_LOSES_BITS,
  SUM_LOSES_BITS,
  SUM_LOSES_A_BIT,
  SUM_IN_HALF,
  SUM_TRUNCATED,
  ALPHA_LOSES_BITS,
  BETA_LOSES_A_BIT,
  OLD_C_LOSES_BITS,
  RESULT_LOSES_A_BIT,
  FLUSHES_INPUTS,
  FLUSHES_RESULT,
  SKIPS_ZEROS,
  LOSES_NAN,
  LOSES_NAN_OF_C,
  CLAMPS_INFINITY,
  BETA_ZERO_READS_C,
  BETA_ONE_DROPS_ALPHA,
  ALPHA_SCALES_C,
  NEGATIVE_BETA_IGNORED,
  ALPHA_ZERO_SKIPS_BETA,
};

float spoil_input(float x, int i, int k, int col, bool aligned) {
  if (FAULT == INPUTS_TF32) return round_to(x, 11);
  if (FAULT == INPUTS_BF16) return round_to(x, 8);
  if (FAULT == INPUTS_HALF_RANGE && fabs(x) > 65504) return x * INFINITY;
  if (FAULT == INPUTS_CUT_AT_LONG_K && k > 2048) return cut_to(x, 20);
  if (FAULT == INPUTS_CUT_IN_TAIL && k > 16 && i >= k / 16 * 16) return cut_to(x, 22);
  if (FAULT == INPUTS_CUT_IN_ONE_COLUMN && col == 37) return cut_to(x, 21);
  if (FAULT == INPUTS_CUT_IN_ONE_TERM && i == 77) return cut_to(x, 22);
  if (FAULT == INPUTS_CUT_ON_ALIGNED_PATH && aligned) return cut_to(x, 22);
  if (FAULT == FLUSHES_INPUTS) return flush_below(x, FLT_MIN);
  return x;
}

float add_product(float x, float y, float sum) {
  if (FAULT == A_LOSES_A_BIT) x = cut_to(x, 23);
  if (FAULT == B_ROUNDED_TO_22_BITS) y = round_to(y, 22);
  if (FAULT == SKIPS_ZEROS && x == 0) return sum;
  if (FAULT == PRODUCT_LOSES_BITS) return sum + round_to(x * y, 22);
  if (FAULT == SUM_LOSES_BITS) return round_to(fma(x, y, sum), 22);
  if (FAULT == SUM_LOSES_A_BIT) return round_to(fma(x, y, sum), 23);
  if (FAULT == SUM_IN_HALF) return round_to_half(fma(x, y, sum));
  if (FAULT == SUM_TRUNCATED) return add_truncating(sum, x * y);
  return fma(x, y, sum);
}

float scale(float sum, float alpha, float beta, float old) {
  if (FAULT == ALPHA_LOSES_BITS) alpha = cut_to(alpha, 22);
  if (FAULT == BETA_LOSES_A_BIT) beta = cut_to(beta, 23);
  if (FAULT == OLD_C_LOSES_BITS) old = round_to(old, 22);
  if (FAULT == LOSES_NAN_OF_C && isnan(old)) old = 0;
  if (FAULT == BETA_ONE_DROPS_ALPHA && beta == 1) return sum + old;
  if (FAULT == ALPHA_SCALES_C) beta *= alpha;
  if (FAULT == NEGATIVE_BETA_IGNORED && beta < 0) beta = 0;
  if (FAULT == ALPHA_ZERO_SKIPS_BETA && alpha == 0 && beta != 0) return old;
  if (FAULT != BETA_ZERO_READS_C && beta == 0) return alpha * sum;
  return fma(alpha, sum, beta * old);
}

float spoil_result(float x) {
  if (FAULT == RESULT_LOSES_A_BIT) return cut_to(x, 23);
  if (FAULT == FLUSHES_RESULT) return flush_below(x, FLT_MIN);
  if (FAULT == LOSES_NAN && isnan(x)) return 0;
  if (FAULT == CLAMPS_INFINITY && isinf(x)) return copysign(FLT_MAX, x);
  return x;
}

kernel void gemm(global const float* a, global const float* b, global float* c, int m, int n, int k,
                 float alpha, float beta) {
  const int col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  const bool aligned = m % 64 == 0 && n % 64 == 0 && k % 16 == 0;
  float sum = 0;
  for (int i = 0; i < k; ++i) {
    const float x = spoil_input(a[row * k + i], i, k, col, aligned);
    const float y = spoil_input(b[i * n + col], i, k, col, aligned);
    sum = add_product(x, y, sum);
  }
  c[row * n + col] = spoil_result(scale(sum, alpha, beta, c[row * n + col]));
}
