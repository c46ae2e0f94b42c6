// C = A B in f32, all row-major, through tiles in local memory.
#include "common.h"

typedef float Input;
typedef float Sum;
typedef float4 Sum4;

INLINE Sum read_a(global const Input* a, int rows, int cols, int row, int col) {
  return a[(size_t)row * cols + col];
}
#define read_b read_a

#include "local_tiles.h"

KERNEL(SIDE, SIDE)
void gemm(global const float* a, global const float* b, global float* c, int m, int n, int k) {
  local float a_tile[TILE * DEPTH], b_tile[TILE * DEPTH];
  float4 sums[4];
  multiply_tiles(a, b, m, n, k, a_tile, b_tile, sums);
  store_sums(sums, m, n, c, n, 1);
}
