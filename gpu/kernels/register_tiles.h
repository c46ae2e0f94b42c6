// The product for GPUs. A work-group of ITEMS items makes a tile of C, and each item keeps a
// block of it in registers. Slabs of A and B pass through two buffers in local memory: one is
// multiplied while the next is on its way from global memory.
//
// The including file defines PRODUCT_PARAMETERS and PRODUCT, and how slabs travel: `fetch` reads
// an item's share of them into a Fetched, and `stash` writes that to a buffer, with a barrier.
#pragma once

#include "slab.h"
#include "tiling.h"

#define MAX_ITEM_SIDE 8
#define BUFFER_SIZE(rows, cols, depth) (SLAB_SIZE(rows, depth) + SLAB_SIZE(cols, depth))

// One term of an item's rows of A and columns of B.
typedef struct {
  Sum4 a[MAX_ITEM_SIDE / 4], b[MAX_ITEM_SIDE / 4];
} Term;

// An item's `count` lines come in fours, spread evenly over the tile's `lines` from `own` on.
INLINE int line_of_item(int lines, int count, int own, int i) {
  return own + i / 4 * (lines / count * 4) + i % 4;
}

INLINE void read_lines(local const Sum* slab, int lines, int depth, int count, int own, int term,
                       Sum4* values) {
  UNROLL for (int i = 0; i < count / 4; ++i) {
    const int line = line_of_item(lines, count, own, i * 4);
    values[i] = *(local const Sum4*)(slab + slab_index(lines, depth, line, term));
  }
}

INLINE void read_term(Tile tile, local const Sum* buffer, int2 own, int term, Term* values) {
  local const Sum* b_slab = buffer + SLAB_SIZE(tile.rows, tile.depth);
  read_lines(buffer, tile.rows, tile.depth, tile.item_rows, own.x, term, values->a);
  read_lines(b_slab, tile.cols, tile.depth, tile.item_cols, own.y, term, values->b);
}

INLINE void add_outer_product(Tile tile, const Term* values,
                              Sum4 sums[MAX_ITEM_SIDE][MAX_ITEM_SIDE / 4]) {
  UNROLL for (int i = 0; i < tile.item_rows; ++i) {
    const Sum4 quad = values->a[i / 4];
    const Sum a = i % 4 == 0 ? quad.x : i % 4 == 1 ? quad.y : i % 4 == 2 ? quad.z : quad.w;
    UNROLL for (int j = 0; j < tile.item_cols / 4; ++j) sums[i][j] += a * values->b[j];
  }
}

INLINE void multiply_tile(Product p, Tile tile, global Sum* partials, int span,
                          local Sum* buffers) {
  const int2 first = tile_origin(p, tile.rows, tile.cols);
  const int begin = get_group_id(1) * span, end = min(begin + span, p.k);
  // Each four neighbouring items form a 2 x 2 square, whose reads of local memory merge in pairs.
  const uint item = get_local_id(0), across = tile.cols / tile.item_cols;
  const int2 own = (int2)(item / (2 * across) * 2 + item % 2, item / 2 % across) * 4;

  Sum4 sums[MAX_ITEM_SIDE][MAX_ITEM_SIDE / 4];
  UNROLL for (int i = 0; i < tile.item_rows; ++i) {
    UNROLL for (int j = 0; j < tile.item_cols / 4; ++j) sums[i][j] = 0;
  }
  Fetched next;
  Term values[2];
  int buffer = 0;
  fetch(p, tile, first, begin, end, &next);
  stash(p, tile, &next, buffers);
  read_term(tile, buffers, own, 0, &values[0]);
  for (int start = begin; start < end; start += tile.depth) {
    fetch(p, tile, first, start + tile.depth, end, &next);
    UNROLL for (int term = 0; term < tile.depth; ++term) {
      // Each term is read a step before it is used, so the buffers swap before the last.
      if (term == tile.depth - 1) {
        buffer = BUFFER_SIZE(tile.rows, tile.cols, tile.depth) - buffer;
        stash(p, tile, &next, buffers + buffer);
      }
      read_term(tile, buffers + buffer, own, (term + 1) % tile.depth, &values[(term + 1) % 2]);
      add_outer_product(tile, &values[term % 2], sums);
    }
  }

  if (span < p.k) p = writing_to_partials(p, partials);
  UNROLL for (int i = 0; i < tile.item_rows; ++i) {
    UNROLL for (int j = 0; j < tile.item_cols / 4; ++j) {
      store_vector(p, first.x + line_of_item(tile.rows, tile.item_rows, own.x, i),
                   first.y + line_of_item(tile.cols, tile.item_cols, own.y, j * 4), sums[i][j]);
    }
  }
}

// 8 x 8 outputs an item: the fewest reads of local memory for each product.
#define LARGE_COLS (ITEMS * 64 / LARGE_ROWS)

KERNEL(ITEMS, 1)
void large_tiles(PRODUCT_PARAMETERS, global Sum* partials, int span) {
  local Sum4 buffers[2 * BUFFER_SIZE(LARGE_ROWS, LARGE_COLS, LARGE_DEPTH) / 4];
  const Tile tile = {LARGE_ROWS, LARGE_COLS, LARGE_DEPTH, 8, 8};
  multiply_tile(PRODUCT, tile, partials, span, (local Sum*)buffers);
}

// 4 x 4 outputs an item, in a tile with SMALL_ROWS rows, or with THIN rows or columns.
#define SMALL_COLS (ITEMS * 16 / SMALL_ROWS)
#define LONG (ITEMS * 16 / THIN)
#define SMALL_SIZE BUFFER_SIZE(SMALL_ROWS, SMALL_COLS, SMALL_DEPTH)
#define THIN_SIZE BUFFER_SIZE(THIN, LONG, THIN_DEPTH)

KERNEL(ITEMS, 1)
void small_tiles(PRODUCT_PARAMETERS, global Sum* partials, int span, int tile_rows) {
  local Sum4 buffers[2 * (SMALL_SIZE > THIN_SIZE ? SMALL_SIZE : THIN_SIZE) / 4];
  const Tile wide = {THIN, LONG, THIN_DEPTH, 4, 4}, tall = {LONG, THIN, THIN_DEPTH, 4, 4};
  const Tile small = {SMALL_ROWS, SMALL_COLS, SMALL_DEPTH, 4, 4};
  if (tile_rows == THIN) {
    multiply_tile(PRODUCT, wide, partials, span, (local Sum*)buffers);
  } else if (tile_rows == LONG) {
    multiply_tile(PRODUCT, tall, partials, span, (local Sum*)buffers);
  } else {
    multiply_tile(PRODUCT, small, partials, span, (local Sum*)buffers);
  }
}
