// A layer with Q4_0 weights: d (q - 8). A block's byte i holds its terms i and i + 16.
#define BLOCK 32
#define GAP 16
#define CODE_BITS 4
#define SHIFT 4
#define ZERO 8
#define HAS_MINIMUM false
#include "piece.h"

#define FIELD_PARAMETERS global const ushort *d, global const uint2 *qs
#define FIELDS \
  { d, qs }

typedef struct {
  global const ushort* d;
  global const uint2* qs;
} Fields;

typedef struct {
  uint2 qs;
  ushort d;
} Packed;

INLINE Packed load_piece(Fields fields, uint block, uint piece) {
  const Packed packed = {(fields.qs + piece)[(size_t)block * PIECES], fields.d[block]};
  return packed;
}

INLINE Piece unpack(Packed packed, uint piece) {
  const Piece unpacked = {packed.qs.xyxy, (float2)widen_half(packed.d), (float2)0};
  return unpacked;
}

#include "quantised_layer.h"
