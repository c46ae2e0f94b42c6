// A layer with Q8_0 weights: d q, for signed bytes q. Flipping their top bits gives q + 128.
#define BLOCK 32
#define GAP 8
#define CODE_BITS 8
#define SHIFT 0
#define ZERO 128
#define HAS_MINIMUM false
#include "piece.h"

#define FIELD_PARAMETERS global const ushort *d, global const uint4 *qs
#define FIELDS \
  { d, qs }

typedef struct {
  global const ushort* d;
  global const uint4* qs;
} Fields;

typedef struct {
  uint4 qs;
  ushort d;
} Packed;

INLINE Packed load_piece(Fields fields, uint block, uint piece) {
  const Packed packed = {(fields.qs + piece)[(size_t)block * PIECES], fields.d[block]};
  return packed;
}

INLINE Piece unpack(Packed packed, uint piece) {
  const Piece unpacked = {packed.qs ^ 0x80808080u, (float2)widen_half(packed.d), (float2)0};
  return unpacked;
}

#include "quantised_layer.h"
