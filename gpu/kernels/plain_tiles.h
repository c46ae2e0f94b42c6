// The tiles of register_tiles.h for plain factors.
#pragma once

#include "product.h"
#include "slab.h"

// What one item carries of the next two slabs.
typedef struct {
  Stored a[MAX_QUADS], b[MAX_QUADS];
} Fetched;

INLINE void fetch(Product p, Tile tile, int2 first, int start, int end, Fetched* next) {
  if (p.a.aligned && p.b.aligned && start + tile.depth <= end) {
    fetch_whole_slab(p.a, tile.rows, tile.depth, first.x, start, next->a);
    fetch_whole_slab(p.b, tile.cols, tile.depth, first.y, start, next->b);
  } else {
    fetch_ragged_slab(p.a, tile.rows, tile.depth, first.x, start, end, next->a);
    fetch_ragged_slab(p.b, tile.cols, tile.depth, first.y, start, end, next->b);
  }
}

INLINE void stash(Product p, Tile tile, const Fetched* next, local Sum* buffer) {
  stash_slab(p.a, tile.rows, tile.depth, next->a, buffer);
  stash_slab(p.b, tile.cols, tile.depth, next->b, buffer + SLAB_SIZE(tile.rows, tile.depth));
  barrier(CLK_LOCAL_MEM_FENCE);
}

#include "register_tiles.h"
