// A in Q8_0 by B in Q4_0. Each pair of blocks has an integer sum, which takes both scales.
#include "numbers.h"

enum { NONE, SCALES_MULTIPLIED_IN_HALF, SIGN_MOVED_IN_8_BITS };

// An unsigned by signed multiplier takes |q|, and x with q's sign. But -128 has no opposite.
int product(char x, int q) {
  return FAULT == SIGN_MOVED_IN_8_BITS && q < 0 ? (char)-x * -q : x * q;
}

kernel void gemm(global const uchar* a, global const uchar* b, global float* c, int m, int n,
                 int k) {
  const long col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  a += row * (k / 32) * 34;
  b += col * (k / 32) * 18;
  float sum = 0;
  for (int t = 0; t < k; t += 32, a += 34, b += 18) {
    int whole = 0;
    for (int i = 2; i < 18; ++i) {
      whole += product(a[i], (b[i] & 15) - 8) + product(a[i + 16], (b[i] >> 4) - 8);
    }
    const float scale = vload_half(0, (global const half*)a) * vload_half(0, (global const half*)b);
    sum += (FAULT == SCALES_MULTIPLIED_IN_HALF ? round_to_half(scale) : scale) * whole;
  }
  c[row * n + col] = sum;
}
