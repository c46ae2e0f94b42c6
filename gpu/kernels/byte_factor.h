// Factors of signed bytes whose lines are contiguous, each with a zero that is taken off its
// elements. Unsigned sums wrap, and give the same bits as signed ones would. Part of factor.h.
#pragma once

typedef struct {
  WIDE(char) codes;
  char zero;
} Stored;

#define POSITIVE_PART(sums) ((sums) & (((sums) >> 31) - 1))

// Lines past the edge repeat the last one.
INLINE Factor for_line(Factor factor, int line) {
  factor.zeros += min(line, factor.lines - 1);
  return factor;
}

INLINE Vector widen(Factor factor, Stored stored) {
  return WIDE(as_uint)(WIDE(convert_int)(stored.codes) - (int)stored.zero);
}

INLINE Stored load_vector(Factor factor, size_t index, bool aligned) {
  global const char* first = (global const char*)factor.data + index;
  const Stored stored = {aligned ? *(global const WIDE(char)*)first : WIDE(vload)(0, first),
                         *factor.zeros};
  return stored;
}

// Reads only the first `count` elements, which may be none or more than WIDTH. The rest are the
// line's zero.
INLINE Stored load_part(Factor factor, size_t index, int count) {
  const char zero = *factor.zeros;
  char codes[WIDTH];
  UNROLL for (int i = 0; i < WIDTH; ++i) {
    codes[i] = i < count ? ((global const char*)factor.data)[index + i] : zero;
  }
  const Stored stored = {WIDE(vload)(0, codes), zero};
  return stored;
}

INLINE Sum load_one(Factor factor, size_t index) {
  return ((global const char*)factor.data)[index] - *factor.zeros;
}
