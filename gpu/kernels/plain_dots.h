// The dot products of dots.h for plain factors. An item takes a vector of terms at a time.
#pragma once

#include "dots.h"

// Lines past the edge repeat the last one. Their sums are never stored.
INLINE size_t clamped_index(Factor factor, int line, int term) {
  return index_of(factor, min(line, factor.lines - 1), term);
}

INLINE Vector vector_at(Factor factor, int line, int term, bool aligned) {
  return widen(factor,
               load_vector(for_line(factor, line), clamped_index(factor, line, term), aligned));
}

INLINE Sum element_at(Factor factor, int line, int term) {
  return load_one(for_line(factor, line), clamped_index(factor, line, term));
}

// Sets sums[i * cols + j] to this item's part of the dot product, as far as whole vectors reach.
INLINE void sum_vectors(Product p, int2 first, int rows, int cols, int lanes, bool aligned,
                        Sum* sums) {
  Partial partials[MAX_DOTS];
  UNROLL for (int i = 0; i < rows * cols; ++i) partials[i] = 0;
  for (int term = get_local_id(0) * WIDTH; term + WIDTH <= p.k; term += lanes * WIDTH) {
    Vector b_values[FEW_COLS];
    UNROLL for (int j = 0; j < cols; ++j) {
      b_values[j] = vector_at(p.b, first.y + j, term, aligned);
    }
    UNROLL for (int i = 0; i < rows; ++i) {
      const Vector a_values = vector_at(p.a, first.x + i, term, aligned);
      UNROLL for (int j = 0; j < cols; ++j) {
        partials[i * cols + j] = add_products(partials[i * cols + j], a_values, b_values[j]);
      }
    }
  }
  UNROLL for (int i = 0; i < rows * cols; ++i) sums[i] = total(partials[i]);
}

// Adds the terms that are left over, fewer than WIDTH.
INLINE void add_last_terms(Product p, int2 first, int rows, int cols, int lanes, Sum* sums) {
  for (int term = p.k - p.k % WIDTH + get_local_id(0); term < p.k; term += lanes) {
    UNROLL for (int i = 0; i < rows * cols; ++i) {
      sums[i] +=
          element_at(p.a, first.x + i / cols, term) * element_at(p.b, first.y + i % cols, term);
    }
  }
}

INLINE void sum_terms(Product p, int2 first, int rows, int cols, int lanes, Sum* sums) {
  if (lanes > 1 && p.a.aligned && p.b.aligned) {
    sum_vectors(p, first, rows, cols, lanes, true, sums);
  } else {
    sum_vectors(p, first, rows, cols, lanes, false, sums);
  }
  add_last_terms(p, first, rows, cols, lanes, sums);
}
