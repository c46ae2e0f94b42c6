// Decodes one block of TYPE. Element i is scale * (level - ZERO) + minimum, and RUN neighbours
// share their scale and minimum.
#include "numbers.h"

enum { Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, IQ4_NL, MXFP4, Q1_0, Q4_K, Q5_K, Q6_K };

enum {
  ELEMENTS = TYPE >= Q4_K   ? 256
             : TYPE == Q1_0 ? 128
                            : 32,
  RUN = TYPE == Q6_K ? 16 : 32,
  ZERO = TYPE == Q4_0   ? 8
         : TYPE == Q5_0 ? 16
         : TYPE == Q6_K ? 32
                        : 0,
};

constant int kBytes[] = {18, 20, 22, 24, 34, 18, 17, 18, 144, 176, 210};
constant char kCurve[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
constant float kE2M1[] = {0, 0.5f, 1, 1.5f, 2, 3, 4, 6, -0.f, -0.5f, -1, -1.5f, -2, -3, -4, -6};

// Of 2 * span elements, the first span are the low halves of as many bytes, and the rest the high.
int nibble(global const uchar* bytes, uint i, uint span) {
  if (FAULT == NIBBLES_AS_NEIGHBOURS) span = 1;
  const bool high = i / span % 2 != (FAULT == HIGH_NIBBLE_FIRST);
  return bytes[i / (2 * span) * span + i % span] >> (high ? 4 : 0) & 15;
}

int bit(global const uchar* bytes, uint i) {
  if (FAULT == FIFTH_BIT_LOST || (FAULT == LAST_FIFTH_BIT_LOST && i == 31)) return 0;
  return bytes[i / 8] >> (FAULT == HIGH_BIT_FIRST ? 7 - i % 8 : i % 8) & 1;
}

float level(global const uchar* block, uint i) {
  if (FAULT == ONE_POSITION_REPEATS && i == 201) i = 200;
  if (TYPE == Q4_0) return nibble(block + 2, i, 16);
  if (TYPE == Q4_1) return nibble(block + 4, i, 16);
  if (TYPE == Q5_0) return nibble(block + 6, i, 16) + 16 * bit(block + 2, i);
  if (TYPE == Q5_1) return nibble(block + 8, i, 16) + 16 * bit(block + 4, i);
  if (TYPE == Q8_0) return FAULT == UNSIGNED_CODES ? block[2 + i] : (char)block[2 + i];
  if (TYPE == IQ4_NL) {
    const int code = nibble(block + 2, i, 16);
    return kCurve[code] + (FAULT == ONE_TABLE_ENTRY && code == 1);
  }
  if (TYPE == MXFP4) return kE2M1[nibble(block + 1, i, 16)];
  if (TYPE == Q1_0) return 2 * bit(block + 2, i) - 1;
  if (TYPE == Q4_K) return nibble(block + 16, i, 32);
  if (TYPE == Q5_K) return nibble(block + 48, i, 32) + 16 * (block[16 + i % 32] >> i / 32 & 1);
  return nibble(block, i, 64) + 16 * (block[128 + i / 128 * 32 + i % 32] >> i / 32 % 4 * 2 & 3);
}

float half_at(global const uchar* bytes) {
  const float x = vload_half(0, (global const half*)bytes);
  if (FAULT == SCALE_LOSES_SIGN) return fabs(x);
  if (FAULT == SUBNORMAL_SCALE_FLUSHED) return flush_below(x, 0x1p-14f);
  return FAULT == SCALE_IN_BF16 ? cut_to(x, 8) : x;
}

// Four sub-scales have a byte each. The other four have a nibble each, and two spare bits of those.
int2 six_bit_scale_and_minimum(global const uchar* packed, uint run) {
  int2 own = (int2)(packed[run % 4], packed[run % 4 + 4]);
  if (run < 4) return own & 63;
  if (FAULT == UPPER_SUBSCALE_FROM_MINIMUM) own.x = own.y;
  return (int2)(packed[run + 4] & 15, packed[run + 4] >> 4) + (own >> 6) * 16;
}

float2 scale_and_minimum(global const uchar* block, uint run) {
  if (TYPE == MXFP4) {
    const float scale = ldexp(1.0f, block[0] - 127);
    return (float2)(FAULT == POWER_IN_HALF ? round_to_half(scale) : scale, 0);
  }
  if (TYPE == Q6_K) {
    const uchar subscale = block[192 + run];
    return (float2)(half_at(block + 208) *
                        (FAULT == UNSIGNED_SUBSCALES ? subscale : (char)subscale),
                    0);
  }
  if (TYPE == Q4_K || TYPE == Q5_K) {
    const float2 whole = (float2)(half_at(block), -half_at(block + 2));
    return whole * convert_float2(six_bit_scale_and_minimum(block + 4, run));
  }
  return (float2)(half_at(block), TYPE == Q4_1 || TYPE == Q5_1 ? half_at(block + 2) : 0);
}
