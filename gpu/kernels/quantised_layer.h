// output = input weights^T, with weights of a block type (see piece.h) and everything else f32.
#pragma once

#define INPUTS kF32
#define WEIGHTS kF32  // What they become. Their Factor gives only the count and length of lines.
#define BIAS 0
#include "layer.h"

#define PRODUCT_PARAMETERS \
  global const float *input, FIELD_PARAMETERS, global float *output, int4 sizes
#define PRODUCT \
  with_fields(layer_product(input, 0, 0, output, sizes.x, sizes.y, sizes.z), (Fields)FIELDS)

INLINE Product with_fields(Product p, Fields fields) {
  p.b_fields = fields;
  return p;
}

// Piece number `piece` of a line of weights. Lines past the edge repeat the last one, and their
// sums are never stored.
INLINE Packed load_weights(Product p, int line, uint piece) {
  const uint first_block = min(line, p.n - 1) * ((uint)p.k / BLOCK);
  return load_piece(p.b_fields, first_block + piece / PIECES, piece % PIECES);
}

// The inputs that meet a piece's WIDTH weights from `first` on.
INLINE Vector load_inputs(Product p, int row, uint piece, uint first) {
  global const float* line = (global const float*)p.a.data + index_of(p.a, min(row, p.m - 1), 0);
  global const float* inputs = line + piece_start(piece) + place_in_piece(first);
#if WIDTH == 4
  return *(global const float4*)inputs;
#else
  return (Vector)(*(global const float8*)inputs, *(global const float8*)(inputs + GAP));
#endif
}

#include "quantised_dots.h"

// A GPU takes larger batches through tiles in local memory.
#if WIDTH == 4
#include "quantised_tiles.h"
#endif
