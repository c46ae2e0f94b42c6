// The arguments of a general GEMM kernel, as a Product. A_COL, B_COL and C_COL mark the
// column-major operands. Offsets and strides come in the order a, b, c. The including file defines
// Input: float, or ushort for the bits of halves.
#pragma once

#include "product.h"

#define GEMM_PARAMETERS                                                                   \
  global const Input *a, global const Input *b, global float *c, float alpha, float beta, \
      int4 sizes, long4 offsets, int4 strides
#ifndef PRODUCT
#define PRODUCT_PARAMETERS GEMM_PARAMETERS
#define PRODUCT gemm_product(a, b, c, alpha, beta, sizes, offsets, strides)
#endif

INLINE int in_vectors(long offset, int stride, int length) {
  return (offset | stride | length) % WIDTH == 0;
}

INLINE Factor gemm_factor(global const Input* data, long offset, int stride, int terms_adjacent,
                          int lines, int k) {
  const int aligned = in_vectors(offset, stride, terms_adjacent ? k : lines);
  const Factor factor = {
      data + offset, sizeof(Input) == 4 ? kF32 : kF16, terms_adjacent, lines, stride, aligned};
  return factor;
}

INLINE Product gemm_product(GEMM_PARAMETERS) {
  Product p;
  p.m = sizes.x;
  p.n = sizes.y;
  p.k = sizes.z;
  p.a = gemm_factor(a, offsets.x, strides.x, !A_COL, p.m, p.k);
  p.b = gemm_factor(b, offsets.y, strides.y, B_COL, p.n, p.k);
  p.alpha = alpha;
  p.beta = beta;
  p.has_bias = false;
  p.bias = 0;
  p.has_relu = false;
  p.c = c + offsets.z;
  p.c_row_step = C_COL ? 1 : strides.z;
  p.c_col_step = C_COL ? strides.z : 1;
  p.c_aligned = !C_COL && in_vectors(offsets.z, strides.z, p.n);
  return p;
}
