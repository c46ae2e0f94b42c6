// A product as blocks of dot products, for factors whose lines are both contiguous. Nothing is
// copied, so with few rows it runs as fast as B can be read.
//
// The `lanes` items of a work-group deal the terms out between them, a vector at a time.
// The including file defines PRODUCT_PARAMETERS and PRODUCT.
#pragma once

#include "product.h"

#define MAX_DOTS (FEW_ROWS * FEW_COLS)

#if WIDTH == 4
// A GPU's registers are scalar, so a vector of sums would only take four times as many.
typedef float Partial;
INLINE Partial add_products(Partial sum, Vector x, Vector y) {
  return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
}
INLINE float total(Partial sum) { return sum; }
#else
typedef Vector Partial;
INLINE Partial add_products(Partial sum, Vector x, Vector y) { return sum + x * y; }
INLINE float total(Partial sum) {
  const float8 eight = sum.lo + sum.hi;
  const float4 four = eight.lo + eight.hi;
  return (four.x + four.z) + (four.y + four.w);
}
#endif

// Lines past the edge repeat the last one. Their sums are never stored.
INLINE size_t clamped_index(Factor factor, int line, int term) {
  return index_of(factor, min(line, factor.lines - 1), term);
}

// Sets sums[i * cols + j] to this item's part of the dot product, as far as whole vectors reach.
INLINE void sum_vectors(Product p, int2 first, int rows, int cols, int lanes, bool aligned,
                        float* sums) {
  Partial partials[MAX_DOTS];
  UNROLL for (int i = 0; i < rows * cols; ++i) partials[i] = 0;
  for (int term = get_local_id(0) * WIDTH; term + WIDTH <= p.k; term += lanes * WIDTH) {
    Vector b_values[FEW_COLS];
    UNROLL for (int j = 0; j < cols; ++j) {
      b_values[j] = widen(p.b, load_vector(p.b, clamped_index(p.b, first.y + j, term), aligned));
    }
    UNROLL for (int i = 0; i < rows; ++i) {
      const Vector a_values =
          widen(p.a, load_vector(p.a, clamped_index(p.a, first.x + i, term), aligned));
      UNROLL for (int j = 0; j < cols; ++j) {
        partials[i * cols + j] = add_products(partials[i * cols + j], a_values, b_values[j]);
      }
    }
  }
  UNROLL for (int i = 0; i < rows * cols; ++i) sums[i] = total(partials[i]);
}

// Adds the terms that are left over, fewer than WIDTH.
INLINE void add_last_terms(Product p, int2 first, int rows, int cols, int lanes, float* sums) {
  for (int term = p.k - p.k % WIDTH + get_local_id(0); term < p.k; term += lanes) {
    UNROLL for (int i = 0; i < rows * cols; ++i) {
      sums[i] += load_one(p.a, clamped_index(p.a, first.x + i / cols, term)) *
                 load_one(p.b, clamped_index(p.b, first.y + i % cols, term));
    }
  }
}

// Adds up `count` sums across the group, and leaves number i in shared[i].
INLINE void add_across_lanes(const float* sums, int count, int lanes, local float* shared) {
  const int lane = get_local_id(0);
  UNROLL for (int i = 0; i < count; ++i) shared[lane * count + i] = sums[i];
  // Each pass folds the array to a quarter of its length, or at last to a half.
  UNROLL for (int parts = lanes; parts > 1; parts /= 4) {
    const int fold = min(parts, 4), length = parts / fold * count;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lane; i < length; i += lanes) {
      float sum = shared[i];
      UNROLL for (int part = 1; part < fold; ++part) sum += shared[part * length + i];
      shared[i] = sum;
    }
  }
}

// A work-group makes `rows` x `cols` outputs. `shared` has room for `lanes` times as many.
INLINE void multiply_dots(Product p, int rows, int cols, int lanes, local float* shared) {
  // Neighbouring groups take the same lines of B, and so find them in the cache.
  const uint groups_down = ceildiv(p.m, rows), group = get_group_id(0);
  const int2 first = (int2)(group % groups_down * rows, group / groups_down * cols);
  float sums[MAX_DOTS];
  if (lanes > 1 && p.a.aligned && p.b.aligned) {
    sum_vectors(p, first, rows, cols, lanes, true, sums);
  } else {
    sum_vectors(p, first, rows, cols, lanes, false, sums);
  }
  add_last_terms(p, first, rows, cols, lanes, sums);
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
  local float shared[ONE_LANES * ONE_COLS];
  multiply_dots(PRODUCT, 1, ONE_COLS, ONE_LANES, shared);
}

KERNEL(FEW_LANES, 1)
void few_rows(PRODUCT_PARAMETERS) {
  local float shared[FEW_LANES * FEW_ROWS * FEW_COLS];
  multiply_dots(PRODUCT, FEW_ROWS, FEW_COLS, FEW_LANES, shared);
}
