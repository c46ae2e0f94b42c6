// C = alpha A B + beta C in three stages: pad A and B to whole blocks, multiply whole blocks
// only, and copy the real part of the product out.
typedef float Padded;
#include "pad.h"

// A work-item makes ROWS x 8 outputs.
KERNEL(GROUP_COLS / 8, GROUP_ROWS / ROWS)
void multiply(global const float* a, global const float8* b, global float8* product, int m, int n,
              int k) {
  const size_t first_row = get_global_id(1) * ROWS, block = get_global_id(0), blocks = n / 8;
  if (first_row >= m || block >= blocks) return;
  float8 sums[ROWS];
  UNROLL for (int i = 0; i < ROWS; ++i) sums[i] = 0;
  for (int term = 0; term < k; ++term) {
    const float8 b_values = b[term * blocks + block];
    UNROLL for (int i = 0; i < ROWS; ++i) sums[i] += a[(first_row + i) * k + term] * b_values;
  }
  UNROLL for (int i = 0; i < ROWS; ++i) product[(first_row + i) * blocks + block] = sums[i];
}

KERNEL(COPY_ITEMS, 1)
void unpad(global const float* product, int padded_cols, float alpha, float beta, global float* c,
           ulong offset, int stride, int rows, int cols) {
  const size_t row = get_global_id(0) / cols, col = get_global_id(0) % cols;
  if (row >= rows) return;
  global float* out = c + offset + row * stride + col;
  const float scaled = alpha * product[row * padded_cols + col];
  *out = beta == 0 ? scaled : scaled + beta * *out;
}
