// Sums of up to 256 terms of A * B, which split_finish.cl adds up.
#include "activations.h"

kernel void store_parts(global const float* a, global const float* b, global float* parts, int m,
                        int n, int k) {
  const int element = get_global_id(0), part = get_global_id(1);
  if (element >= m * n) return;
  const long row = element / n, col = element % n;
  float sum = 0;
  for (long i = part * 256; i < min(part * 256 + 256, k); ++i) {
    sum = fma(a[row * k + i], b[i * n + col], sum);
  }
  const bool split = get_global_size(1) > 1;
  parts[(long)part * m * n + element] = ACTIVATES_PARTS && split ? activate(sum) : sum;
}
