// The textbook product through local memory, in any number type.
//
// A work-group of SIDE x SIDE items makes a TILE x TILE block of an m x n result, and each item
// 4 x 4 of it. The including file defines the types Input, Sum and Sum4, and read_a and read_b.
#pragma once

#include "common.h"

#define SIDE (TILE / 4)
#define ITEMS (SIDE * SIDE)
#define SHARE (TILE * DEPTH / ITEMS)  // Elements of each tile that one item carries.

INLINE int item_index(void) { return get_local_id(1) * SIDE + get_local_id(0); }

// Past an edge both tiles hold zero, so a zero never meets an infinity in a sum that is kept.
INLINE void fetch_share(global const Input* a, global const Input* b, int m, int n, int k,
                        int start, Sum* a_share, Sum* b_share) {
  UNROLL for (int i = 0; i < SHARE; ++i) {
    const int place = i * ITEMS + item_index();
    const int row = get_group_id(1) * TILE + place % TILE;
    const int col = get_group_id(0) * TILE + place % TILE;
    const int term = start + place / TILE;
    a_share[i] = row < m && term < k ? read_a(a, m, k, row, term) : 0;
    b_share[i] = col < n && term < k ? read_b(b, k, n, term, col) : 0;
  }
}

// Sets sums[i] to row 4 * get_global_id(1) + i, from column 4 * get_global_id(0) on. Each tile has
// room for TILE * DEPTH sums. The next tiles are fetched while the present ones are multiplied.
INLINE void multiply_tiles(global const Input* a, global const Input* b, int m, int n, int k,
                           local Sum* a_tile, local Sum* b_tile, Sum4* sums) {
  Sum a_share[SHARE], b_share[SHARE];
  fetch_share(a, b, m, n, k, 0, a_share, b_share);
  UNROLL for (int i = 0; i < 4; ++i) sums[i] = 0;
  for (int start = 0; start < k; start += DEPTH) {
    UNROLL for (int i = 0; i < SHARE; ++i) {
      a_tile[i * ITEMS + item_index()] = a_share[i];
      b_tile[i * ITEMS + item_index()] = b_share[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch_share(a, b, m, n, k, start + DEPTH, a_share, b_share);
    UNROLL for (int term = 0; term < DEPTH; ++term) {
      const Sum4 b_values = vload4(get_local_id(0), b_tile + term * TILE);
      UNROLL for (int i = 0; i < 4; ++i) {
        sums[i] += a_tile[term * TILE + get_local_id(1) * 4 + i] * b_values;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// Writes an item's sums, leaving out those past an edge. C(i, j) is c[i * row_step + j * col_step].
INLINE void store_sums(const Sum4* sums, int m, int n, global Sum* c, size_t row_step,
                       size_t col_step) {
  UNROLL for (int i = 0; i < 4; ++i) {
    const int row = get_global_id(1) * 4 + i;
    const Sum lanes[4] = {sums[i].x, sums[i].y, sums[i].z, sums[i].w};
    UNROLL for (int j = 0; j < 4; ++j) {
      const int col = get_global_id(0) * 4 + j;
      if (row < m && col < n) c[row * row_step + col * col_step] = lanes[j];
    }
  }
}
