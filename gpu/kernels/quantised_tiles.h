// The tiles of register_tiles.h for quantised weights. An item fetches one piece of a slab of
// weights, and dequantises it into local memory. Both slabs have their terms in the order of
// pieces. Part of quantised_layer.h.
#pragma once

#include "slab.h"

// So no slab is ragged, and none has more pieces than the group has items.
#if BLOCK % SMALL_DEPTH || SMALL_DEPTH % LARGE_DEPTH || SMALL_DEPTH % THIN_DEPTH ||       \
    LARGE_DEPTH % PIECE || THIN_DEPTH % PIECE || LARGE_DEPTH * 64 > LARGE_ROWS * PIECE || \
    SMALL_DEPTH > SMALL_ROWS || THIN_DEPTH > THIN
#error "these tile settings do not suit quantised weights"
#endif

typedef struct {
  Stored a[MAX_QUADS];
  Packed b;
  uint piece;  // Which of its block's pieces b is.
} Fetched;

// The line of the slab that this item takes, and which of that line's pieces.
INLINE uint2 own_piece(Tile tile) {
  const uint across = tile.depth / PIECE, item = get_local_id(0);
  return (uint2)(item / across, item % across);
}

INLINE bool has_piece(Tile tile) {
  return tile.cols * tile.depth >= ITEMS * PIECE || own_piece(tile).x < tile.cols;
}

// The slab after the last is never multiplied, so the last is fetched again in its place.
INLINE void fetch(Product p, Tile tile, int2 first, int start, int end, Fetched* next) {
  const uint first_piece = (uint)min(start, end - tile.depth) / PIECE;
  if (!is_spare_item(tile.rows, tile.depth)) {
    UNROLL for (int i = 0; i < quads_per_item(tile.rows, tile.depth); ++i) {
      const uint2 place = as_uint2(place_in_slab(p.a, tile.rows, tile.depth, i));
      next->a[i].f32 =
          load_inputs(p, first.x + place.x, first_piece + place.y / PIECE, place.y % PIECE);
    }
  }
  if (has_piece(tile)) {
    const uint2 own = own_piece(tile);
    next->b = load_weights(p, first.y + own.x, first_piece + own.y);
    next->piece = (first_piece + own.y) % PIECES;
  }
  // No data needs this barrier. It keeps a compiler from putting the loads off until their use.
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void stash(Product p, Tile tile, const Fetched* next, local float* buffer) {
  stash_slab(p.a, tile.rows, tile.depth, next->a, buffer);
  if (has_piece(tile)) {
    const uint2 own = own_piece(tile);
    const Piece piece = unpack(next->b, next->piece);
    local float* slab = buffer + SLAB_SIZE(tile.rows, tile.depth);
    UNROLL for (int first = 0; first < PIECE; first += 4) {
      stash_terms(dequantise(piece, first), tile.cols,
                  slab + slab_index(tile.cols, tile.depth, own.x, own.y * PIECE + first));
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

#include "register_tiles.h"
