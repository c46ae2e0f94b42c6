// A layer with Q6_K weights: d s (q - 32), with a signed byte s for each 16 terms. In each 128
// terms, byte i of ql holds the low four bits of terms i and i + 64, and byte i of qh the top two
// of terms i, i + 32, i + 64 and i + 96.
#define BLOCK 256
#define GAP 64
#define CODE_BITS 6
#define SHIFT 0
#define ZERO 32
#define HAS_MINIMUM false
#include "piece.h"

#define FIELD_PARAMETERS \
  global const uint2 *ql, global const uint2 *qh, global const uint2 *scales, global const ushort *d
#define FIELDS \
  { ql, qh, scales, d }

typedef struct {
  global const uint2 *ql, *qh, *scales;
  global const ushort* d;
} Fields;

typedef struct {
  uint2 ql, qh, scales;
  ushort d;
} Packed;

INLINE Packed load_piece(Fields fields, uint block, uint piece) {
  const Packed packed = {(fields.ql + piece)[(size_t)block * PIECES],
                         (fields.qh + (piece / 8 * 4 + piece % 4))[(size_t)block * 8],
                         (fields.scales + piece / 8)[(size_t)block * 2], fields.d[block]};
  return packed;
}

INLINE Piece unpack(Packed packed, uint piece) {
  const uint2 tops = packed.qh >> (piece / 4 % 2 * 2);
  const uint2 scales = packed.scales >> (piece / 2 % 4 * 8);
  // Whatever lies above a code's six bits is ignored.
  const uint4 codes =
      bitselect((uint4)(tops << 4, tops), (uint4)(packed.ql, packed.ql >> 4), (uint4)0x0F0F0F0Fu);
  const float2 signed_scales = (float2)(as_char((uchar)scales.x), as_char((uchar)scales.y));
  const Piece unpacked = {codes, widen_half(packed.d) * signed_scales, (float2)0};
  return unpacked;
}

#include "quantised_layer.h"
