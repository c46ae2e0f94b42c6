// The f32 product for CPUs. B is copied into panels of PANEL columns, each contiguous, and a
// work-item keeps ROWS x PANEL sums in vector registers while it runs down one panel.
//
// The including file defines PRODUCT_PARAMETERS and PRODUCT.
#pragma once

#include "product.h"

#define VECTORS (PANEL / WIDTH)
#if ROWS != 8 || VECTORS != 2
#error "multiply is written out for 8 rows of 2 vectors"
#endif

// Each matrix of a stack has panels of its own.
INLINE size_t panel_start(Product p, int panel, int first_packed) {
  const size_t packed = ceildiv(p.n, PANEL) - first_packed;
  return (get_group_id(2) * packed + (panel - first_packed)) * p.k * PANEL;
}

// A work-item copies one term of one panel, with zeros past the last column.
KERNEL(PACK_ITEMS, 1)
void pack(PRODUCT_PARAMETERS, global float* panels, int first_packed) {
  const Product p = PRODUCT;
  const int term = get_global_id(0), first_col = (first_packed + get_global_id(1)) * PANEL;
  if (term >= p.k) return;
  global float* packed =
      panels + panel_start(p, first_col / PANEL, first_packed) + (size_t)term * PANEL;
  if (!B_COL && first_col + PANEL <= p.n) {
    UNROLL for (int j = 0; j < VECTORS; ++j) {
      const size_t index = index_of(p.b, first_col + j * WIDTH, term);
      ((global Vector*)packed)[j] = load_vector(p.b, index, false).f32;
    }
    return;
  }
  for (int j = 0; j < PANEL; ++j) {
    packed[j] = first_col + j < p.n ? load_one(p.b, index_of(p.b, first_col + j, term)) : 0;
  }
}

// Panels before `first_packed` are read from B itself, which pays when each is used only once.
KERNEL(STRIPS, 1)
void multiply(PRODUCT_PARAMETERS, global const float* panels, int first_packed) {
  const Product p = PRODUCT;
  const int first_row = get_global_id(0) * ROWS, panel = get_global_id(1);
  if (first_row >= p.m) return;
  const bool packed = panel >= first_packed;
  const size_t step = packed ? PANEL : p.b.stride;
  global const float* b_values = packed ? panels + panel_start(p, panel, first_packed)
                                        : (global const float*)p.b.data + panel * PANEL;

  Vector sums[ROWS][VECTORS];
  UNROLL for (int i = 0; i < ROWS; ++i) { UNROLL for (int j = 0; j < VECTORS; ++j) sums[i][j] = 0; }
  for (int term = 0; term < p.k; ++term, b_values += step) {
    const Vector left = WIDE(vload)(0, b_values), right = WIDE(vload)(1, b_values);
    // Written out, since not every compiler unrolls when asked. Rows past the edge repeat the last
    // one, and are never stored.
#define ADD(i)                                                                           \
  {                                                                                      \
    const float value = load_one(p.a, index_of(p.a, min(first_row + i, p.m - 1), term)); \
    sums[i][0] += value * left;                                                          \
    sums[i][1] += value * right;                                                         \
  }
    ADD(0) ADD(1) ADD(2) ADD(3) ADD(4) ADD(5) ADD(6) ADD(7)
  }

  float block[ROWS][PANEL];
  UNROLL for (int i = 0; i < ROWS; ++i) {
    UNROLL for (int j = 0; j < VECTORS; ++j) WIDE(vstore)(sums[i][j], j, block[i]);
  }
  const int rows = min(ROWS, p.m - first_row), cols = min(PANEL, p.n - panel * PANEL);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < cols; ++j) store_one(p, first_row + i, panel * PANEL + j, block[i][j]);
  }
}
