// Each sum is a chain of fma in order, so its bits are the same on any device.
#include "defaults.h"

kernel void multiply(global const half* a, ulong a_offset, int a_stride, global const float* b,
                     global float* sums, int2 size, int k, global float* unused,
                     local float* spare) {
  const int col = get_global_id(0), row = get_global_id(1);
  if (col >= size.y) return;
  float sum = sums[row * size.y + col];
  for (int t = 0; t < k; ++t) {
    const int at = B_BLOCKED ? col / 2 * 2 * k + t * 2 + col % 2 : t * size.y + col;
    sum = fma(vload_half(a_offset + t * a_stride + row, a), b[at], sum);
  }
  sums[row * size.y + col] = sum;
}

kernel void finish(global const float* sums, global float* c, float alpha, float beta, float one) {
  const int i = get_global_id(0);
  c[i] = fma(alpha * one, sums[i], beta == 0 ? 0 : beta * c[i]);
}

kernel void layer(global const float* input, global const float* weights, global const float* bias,
                  global float* output, int inputs, int outputs) {
  const int col = get_global_id(0), row = get_global_id(1);
  float sum = bias ? bias[col] : 0;
  for (int t = FIRST; t < inputs; ++t) {
    sum = fma(input[row * inputs + t], weights[col * inputs + t], sum);
  }
  output[row * outputs + col] = sum;
}

kernel void repeat(read_only image2d_t input, sampler_t sampler, global float* output, int2 times) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  output[at.y * get_global_size(0) + at.x] = read_imagef(input, sampler, at / times).x;
}
