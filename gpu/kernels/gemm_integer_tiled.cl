// C = A B modulo 2^32, all column-major, through tiles in local memory. A and B have A_BITS and
// B_BITS bits an element. Unsigned arithmetic wraps, and gives the same bits for signed numbers.
#include "common.h"

typedef uint Input;
typedef uint Sum;
typedef uint4 Sum4;

// Elements fill each 32-bit cell from its lowest bits.
INLINE uint unpack(global const uint* cells, size_t index, uint bits) {
  const uint per_cell = 32 / bits;
  return (cells[index / per_cell] >> (index % per_cell * bits)) & (UINT_MAX >> (32 - bits));
}

INLINE Sum read_a(global const Input* a, int rows, int cols, int row, int col) {
  return unpack(a, (size_t)col * rows + row, A_BITS);
}

INLINE Sum read_b(global const Input* b, int rows, int cols, int row, int col) {
  return unpack(b, (size_t)col * rows + row, B_BITS);
}

#include "local_tiles.h"

KERNEL(SIDE, SIDE)
void gemm(global const uint* a, global const uint* b, global uint* c, int m, int n, int k) {
  local uint a_tile[TILE * DEPTH], b_tile[TILE * DEPTH];
  uint4 sums[4];
  multiply_tiles(a, b, m, n, k, a_tile, b_tile, sums);
  store_sums(sums, m, n, c, 1, m);
}
