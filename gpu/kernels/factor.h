// One factor of a product, and how to read it as Sums, singly or WIDTH (4 or 16) at a time. Sums
// are floats, unless BYTES is defined.
#pragma once

#include "common.h"

// WIDE(float) is float4 or float16, and so on.
#define JOIN(name, width) name##width
#define WITH_WIDTH(name, width) JOIN(name, width)
#define WIDE(name) WITH_WIDTH(name, WIDTH)

#ifdef BYTES
#define SUM uint
#else
#define SUM float
#endif
typedef SUM Sum;
typedef WITH_WIDTH(SUM, 4) Sum4;
typedef WITH_WIDTH(SUM, 8) Sum8;
typedef WIDE(SUM) Vector;

typedef enum { kF32, kF16, kF16Alt, kI8 } Format;

// A's lines are its rows and B's are its columns. Each line has k terms.
typedef struct {
  global const void* data;
  Format format;
  int terms_adjacent;  // Whether a line lies along the contiguous axis.
  int lines;
  int stride;
  int aligned;  // Whether each run along the contiguous axis is whole, aligned vectors.
#ifdef BYTES
  global const char* zeros;  // One for each line.
#endif
} Factor;

INLINE size_t index_of(Factor factor, int line, int term) {
  return factor.terms_adjacent ? (size_t)line * factor.stride + term
                               : (size_t)term * factor.stride + line;
}

// Each gives the type Stored; POSITIVE_PART; load_vector, load_part and widen; load_one; and
// for_line, which readies a factor for loads from one line.
#ifdef BYTES
#include "byte_factor.h"
#else
#include "float_factor.h"
#endif
