// A product as blocks of dot products, for factors whose lines are both contiguous. Nothing is
// copied, so with few rows it runs as fast as B can be read.
//
// The `lanes` items of a work-group deal the terms out between them.
// The including file defines PRODUCT_PARAMETERS and PRODUCT, and afterwards sum_terms.
#pragma once

#include "product.h"

#define MAX_DOTS (FEW_ROWS * FEW_COLS)

#if WIDTH == 4
// A GPU's registers are scalar, so a vector of sums would only take four times as many.
typedef Sum Partial;
INLINE Partial add_products(Partial sum, Vector x, Vector y) {
  return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
}
INLINE Sum total(Partial sum) { return sum; }
#else
typedef Vector Partial;
INLINE Partial add_products(Partial sum, Vector x, Vector y) { return sum + x * y; }
INLINE Sum total(Partial sum) {
  const Sum8 eight = sum.lo + sum.hi;
  const Sum4 four = eight.lo + eight.hi;
  return (four.x + four.z) + (four.y + four.w);
}
#endif

// Sets sums[i * cols + j] to this item's part of the dot product.
INLINE void sum_terms(Product p, int2 first, int rows, int cols, int lanes, Sum* sums);

// Adds up `count` sums across the group, and leaves number i in shared[i].
INLINE void add_across_lanes(const Sum* sums, int count, int lanes, local Sum* shared) {
  const int lane = get_local_id(0);
  UNROLL for (int i = 0; i < count; ++i) shared[lane * count + i] = sums[i];
  // Each pass folds the array to a quarter of its length, or at last to a half.
  UNROLL for (int parts = lanes; parts > 1; parts /= 4) {
    const int fold = min(parts, 4), length = parts / fold * count;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lane; i < length; i += lanes) {
      Sum sum = shared[i];
      UNROLL for (int part = 1; part < fold; ++part) sum += shared[part * length + i];
      shared[i] = sum;
    }
  }
}

// A work-group makes `rows` x `cols` outputs. `shared` has room for `lanes` times as many.
INLINE void multiply_dots(Product p, int rows, int cols, int lanes, local Sum* shared) {
  // Neighbouring groups take the same lines of B, and so find them in the cache.
  const uint groups_down = ceildiv(p.m, rows), group = get_group_id(0);
  const int2 first = (int2)(group % groups_down * rows, group / groups_down * cols);
  Sum sums[MAX_DOTS];
  sum_terms(p, first, rows, cols, lanes, sums);
  add_across_lanes(sums, rows * cols, lanes, shared);
  // An item reads only the sums that it wrote in the last pass, so no barrier is needed.
  for (int i = get_local_id(0); i < rows * cols; i += lanes) {
    const int row = first.x + i / cols, col = first.y + i % cols;
    if (row < p.m && col < p.n) store_one(p, row, col, shared[i]);
  }
}

// ONE_COLS is at most FEW_COLS, which sizes the private arrays.
KERNEL(ONE_LANES, 1)
void one_row(PRODUCT_PARAMETERS) {
  local Sum shared[ONE_LANES * ONE_COLS];
  multiply_dots(PRODUCT, 1, ONE_COLS, ONE_LANES, shared);
}

KERNEL(FEW_LANES, 1)
void few_rows(PRODUCT_PARAMETERS) {
  local Sum shared[FEW_LANES * FEW_ROWS * FEW_COLS];
  multiply_dots(PRODUCT, FEW_ROWS, FEW_COLS, FEW_LANES, shared);
}
