// A slab is `lines` lines of a factor by `depth` terms. A work-group of ITEMS items fetches it into
// registers, in quads of four neighbouring elements, and later stashes it in local memory as
// Sums.
#pragma once

#include "factor.h"

#define MAX_QUADS 8
#define SLAB_SIZE(lines, depth) ((lines) * (depth) + 32)

// The shape of a work-group's share of C, and the depth of its slabs.
typedef struct {
  int rows, cols, depth;
  int item_rows, item_cols;  // 4 or 8.
} Tile;

// In local memory each term's lines lie side by side. Every four terms shift the slab along, so
// that items which transpose into it write to different banks.
INLINE int slab_index(int lines, int depth, int line, int term) {
  return term * lines + term / 4 * (128 / depth) + line;
}

INLINE int quads_per_item(int lines, int depth) { return ceildiv(lines * depth / 4, ITEMS); }

// A thin slab may have fewer quads than the group has items.
INLINE bool is_spare_item(int lines, int depth) {
  return lines * depth / 4 < ITEMS && get_local_id(0) >= lines * depth / 4;
}

// The line and term at which this item's quad number `i` starts.
INLINE int2 place_in_slab(Factor factor, int lines, int depth, int i) {
  const uint across = (factor.terms_adjacent ? depth : lines) / 4, item = get_local_id(0);
  const int along = item % across * 4, down = item / across + i * (ITEMS / across);
  return factor.terms_adjacent ? (int2)(down, along) : (int2)(along, down);
}

// For an aligned factor with all `depth` terms left. Lines past the edge repeat the last ones, and
// their sums are never stored.
INLINE void fetch_whole_slab(Factor factor, int lines, int depth, int first_line, int start,
                             Stored* quads) {
  const int last_line = factor.lines - (factor.terms_adjacent ? 1 : 4);
  if (is_spare_item(lines, depth)) return;
  UNROLL for (int i = 0; i < quads_per_item(lines, depth); ++i) {
    const int2 place = place_in_slab(factor, lines, depth, i);
    const int line = min(first_line + place.x, last_line);
    const size_t index = index_of(factor, line, place.y);
    quads[i] = load_vector(for_line(factor, line), index + index_of(factor, 0, start), true);
  }
}

// For any factor. Terms from `end` on are zero in A and B alike, so none meets an infinity.
INLINE void fetch_ragged_slab(Factor factor, int lines, int depth, int first_line, int start,
                              int end, Stored* quads) {
  if (is_spare_item(lines, depth)) return;
  UNROLL for (int i = 0; i < quads_per_item(lines, depth); ++i) {
    const int2 place = place_in_slab(factor, lines, depth, i) + (int2)(first_line, start);
    const int lines_left = factor.lines - place.x, terms_left = end - place.y;
    const int count = factor.terms_adjacent ? (lines_left > 0 ? terms_left : 0)
                                            : (terms_left > 0 ? lines_left : 0);
    quads[i] = load_part(for_line(factor, place.x), index_of(factor, place.x, place.y), count);
  }
}

// Writes four neighbouring terms of one line.
INLINE void stash_terms(Sum4 values, int lines, local Sum* target) {
  target[0] = values.x;
  target[lines] = values.y;
  target[2 * lines] = values.z;
  target[3 * lines] = values.w;
}

INLINE void stash_slab(Factor factor, int lines, int depth, const Stored* quads, local Sum* slab) {
  if (is_spare_item(lines, depth)) return;
  UNROLL for (int i = 0; i < quads_per_item(lines, depth); ++i) {
    const int2 place = place_in_slab(factor, lines, depth, i);
    const Sum4 values = widen(factor, quads[i]);
    local Sum* target = slab + slab_index(lines, depth, place.x, place.y);
    if (factor.terms_adjacent) {
      stash_terms(values, lines, target);
    } else {
      *(local Sum4*)target = values;
    }
  }
}
