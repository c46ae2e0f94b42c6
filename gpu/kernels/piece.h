// Block-quantised weights are read in pieces of 16 terms. A piece is two runs of 8 neighbouring
// terms, GAP apart, since that is how the two halves of 8 bytes lie. So every load of codes is wide
// and wholly used, and a run has one scale.
//
// A block type defines BLOCK (its terms), GAP, CODE_BITS, SHIFT, ZERO and HAS_MINIMUM, and:
//   Fields, FIELD_PARAMETERS and FIELDS: its buffers, as a struct, parameters and an initialiser.
//   Packed load_piece(Fields, uint block, uint piece): loads alone, so that they stay in flight.
//   Piece unpack(Packed, uint piece).
// Pieces are counted from the start of their block.
#pragma once

#include "factor.h"

#define RUN 8
#define PIECE (2 * RUN)
#define PIECES (BLOCK / PIECE)  // In a block.

// A value is scale * (code - ZERO) - minimum.
typedef struct {
  uint4 codes;  // One in each byte: from bit 0 in the first run, and SHIFT in the second.
  float2 scales, minimums;  // One for each run.
} Piece;

#define CODE_MASK ((1u << CODE_BITS) - 1)

// PoCL converts a vector of halves in one instruction, and a single one in a dozen.
INLINE float widen_half(ushort bits) {
  const ushort4 copies = bits;
  return vload_half4(0, (const half*)&copies).x;
}

// Where in its line a piece starts, and how far from there its term number `i` lies.
INLINE uint piece_start(uint piece) {
  return piece / (GAP / RUN) * 2 * GAP + piece % (GAP / RUN) * RUN;
}
INLINE uint place_in_piece(uint i) { return i / RUN * GAP + i % RUN; }

// centred_codes gives code - ZERO for the WIDTH terms from `first` on, and by_run spreads the runs'
// values over those terms.
#if WIDTH == 4
// A GPU converts integers at a fraction of the rate at which it adds. So a code is set into the
// significand of the power of two in which its lowest bit counts 1, and that power is taken off.
INLINE Vector centred_codes(Piece piece, int first) {
  const uint4 codes = piece.codes, places = (uint4)(0, 8, 0, 8) + (first < RUN ? 0 : SHIFT);
  const uint word = first == 0 ? codes.x : first == 4 ? codes.y : first == 8 ? codes.z : codes.w;
  // The group's index is 0. It hides the masks' values, so that they stay in registers: an
  // instruction that does both the & and the | has room for only one constant.
  const uint4 masks = (uint4)(CODE_MASK ^ (uint)get_group_id(2)) << places;
  const uint4 powers = (127 + 23 - places) << 23;
  const uint4 bits = ((uint4)(word, word, word >> 16, word >> 16) & masks) | powers;
  return as_float4(bits) - (as_float4(powers) + ZERO);
}
INLINE Vector by_run(float2 values, int first) { return first < RUN ? values.x : values.y; }
#else
INLINE Vector centred_codes(Piece piece, int first) {
  const uint4 codes = (piece.codes >> (uint4)(0, 0, SHIFT, SHIFT)) & (CODE_MASK * 0x01010101u);
  return convert_float16(as_uchar16(codes)) - ZERO;
}
INLINE Vector by_run(float2 values, int first) {
  return (Vector)((float8)values.x, (float8)values.y);
}
#endif

INLINE Vector dequantise(Piece piece, int first) {
  const Vector scales = by_run(piece.scales, first), codes = centred_codes(piece, first);
  return HAS_MINIMUM ? scales * codes - by_run(piece.minimums, first) : scales * codes;
}
