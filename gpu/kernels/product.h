// C = alpha A B + beta C + bias, perhaps with a ReLU: what the tuned GEMM and fully-connected
// kernels both compute.
#pragma once

#include "factor.h"

typedef struct {
  Factor a, b;
#ifdef FIELD_PARAMETERS
  Fields b_fields;  // Where B is quantised, these take the place of b.data.
#endif
  int m, n, k;
  Sum alpha, beta;
  int has_bias;
  global const Sum* bias;  // One value a column.
  int has_relu;
  global Sum* c;
  int c_row_step, c_col_step;
  int c_aligned;  // Whether each row of C is whole, aligned vectors.
} Product;

INLINE global Sum* address_in_c(Product p, int row, int col) {
  return p.c + (size_t)row * p.c_row_step + (size_t)col * p.c_col_step;
}

// Turns a finished sum into an element of C. With beta = 0, C is not read.
INLINE void store_one(Product p, int row, int col, Sum sum) {
  global Sum* out = address_in_c(p, row, col);
  Sum value = p.alpha * sum;
  if (p.beta != 0) value += p.beta * *out;
  if (p.has_bias) value += p.bias[col];
  *out = p.has_relu ? POSITIVE_PART(value) : value;
}

// The same for WIDTH columns from `col`, a multiple of WIDTH. Those past an edge are left out.
INLINE void store_vector(Product p, int row, int col, Vector sums) {
  if (row >= p.m || col >= p.n) return;
  if (p.c_aligned) {
    global Vector* out = (global Vector*)address_in_c(p, row, col);
    Vector values = p.alpha * sums;
    if (p.beta != 0) values += p.beta * *out;
    if (p.has_bias) values += WIDE(vload)(0, p.bias + col);
    *out = p.has_relu ? POSITIVE_PART(values) : values;
    return;
  }
  Sum lanes[WIDTH];
  WIDE(vstore)(sums, 0, lanes);
  UNROLL for (int i = 0; i < WIDTH; ++i) {
    if (col + i < p.n) store_one(p, row, col + i, lanes[i]);
  }
}
