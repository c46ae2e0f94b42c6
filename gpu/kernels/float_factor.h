// Factors of floats and halves, which are summed as floats. Part of factor.h.
#pragma once

#if WIDTH == 4
typedef uint2 HalfPairs;
#else
typedef uint8 HalfPairs;
#endif

// Elements as they lie in memory. Widening them only when they are needed lets a load stay in
// flight.
typedef struct {
  Vector f32;
  HalfPairs f16;
} Stored;

#define POSITIVE_PART(sums) fmax(sums, 0.0f)

INLINE Factor for_line(Factor factor, int line) { return factor; }

// Arm's alternative half has no infinities, so moving its fields into a float's gives every normal
// value x. Where the exponent field is 0 the value is 2x - 2^-14, and only there is that below x.
// No step makes a subnormal float, which a device may flush.
INLINE Vector widen_f16alt(WIDE(uint) bits) {
  const Vector normal = WIDE(as_float)(((bits & 0x7FFFu) << 13) + ((127u - 15u) << 23));
  const Vector magnitude = min(normal, 2.0f * normal - 0x1p-14f);
  return WIDE(as_float)(WIDE(as_uint)(magnitude) | ((bits & 0x8000u) << 16));
}

INLINE Vector widen(Factor factor, Stored stored) {
  if (factor.format == kF32) return stored.f32;
  const WIDE(ushort) bits = WIDE(as_ushort)(stored.f16);
  if (factor.format == kF16) return WIDE(vload_half)(0, (const half*)&bits);
  return widen_f16alt(WIDE(convert_uint)(bits));
}

INLINE HalfPairs pair_up(WIDE(ushort) halves) {
#if WIDTH == 4
  return as_uint2(halves);
#else
  return as_uint8(halves);
#endif
}

INLINE Stored load_vector(Factor factor, size_t index, bool aligned) {
  Stored stored = {(Vector)0, (HalfPairs)0};
  if (factor.format == kF32) {
    global const float* first = (global const float*)factor.data + index;
    stored.f32 = aligned ? *(global const Vector*)first : WIDE(vload)(0, first);
  } else {
    global const ushort* first = (global const ushort*)factor.data + index;
    stored.f16 = aligned ? *(global const HalfPairs*)first : pair_up(WIDE(vload)(0, first));
  }
  return stored;
}

// Reads only the first `count` elements, which may be none or more than WIDTH. The rest are zero.
INLINE Stored load_part(Factor factor, size_t index, int count) {
  float floats[WIDTH];
  ushort halves[WIDTH];
  UNROLL for (int i = 0; i < WIDTH; ++i) {
    const bool wide = factor.format == kF32;
    floats[i] = wide && i < count ? ((global const float*)factor.data)[index + i] : 0;
    halves[i] = !wide && i < count ? ((global const ushort*)factor.data)[index + i] : 0;
  }
  const Stored stored = {WIDE(vload)(0, floats), pair_up(WIDE(vload)(0, halves))};
  return stored;
}

INLINE float load_one(Factor factor, size_t index) {
  if (factor.format == kF32) return ((global const float*)factor.data)[index];
  if (factor.format == kF16) return vload_half(index, (global const half*)factor.data);
  const uint bits = ((global const ushort*)factor.data)[index];
  return widen_f16alt((WIDE(uint))bits).x;
}
