// A layer with Q4_K weights: d s q - dmin m, with an s and an m of six bits for each 32 terms. In
// each 64 terms, byte i holds terms i and i + 32.
//
// The blocks are read as they are stored. They are 9 times 16 bytes long, so one aligned load
// brings all of d, dmin, s and m.
#define BLOCK 256
#define GAP 32
#define CODE_BITS 4
#define SHIFT 4
#define ZERO 0
#define HAS_MINIMUM true
#include "piece.h"

typedef struct {
  uint4 head;
  uint2 qs[PIECES];
} Block;

#define FIELD_PARAMETERS global const Block* blocks
#define FIELDS \
  { blocks }

typedef struct {
  global const Block* blocks;
} Fields;

typedef struct {
  uint4 head;
  uint2 qs;
} Packed;

INLINE Packed load_piece(Fields fields, uint block, uint piece) {
  const Packed packed = {fields.blocks[block].head, fields.blocks[block].qs[piece]};
  return packed;
}

// Numbers 2 * pair and 2 * pair + 1 of eight. The first four are the low six bits of the bytes of
// `first`. The others have their top two bits above those, and the rest in the low halves of
// `rest`.
INLINE float2 six_bit_pair(uint first, uint rest, uint pair) {
  const uint four = pair < 2 ? first : (first >> 2 & 0x30303030u) | (rest & 0x0F0F0F0Fu);
  const uint two = four >> pair % 2 * 16;
  return (float2)(two & 63, two >> 8 & 63);
}

INLINE Piece unpack(Packed packed, uint piece) {
  const uint4 head = packed.head;
  const Piece unpacked = {packed.qs.xyxy,
                          widen_half(head.x) * six_bit_pair(head.y, head.w, piece / 4),
                          widen_half(head.x >> 16) * six_bit_pair(head.z, head.w >> 4, piece / 4)};
  return unpacked;
}

#include "quantised_layer.h"
