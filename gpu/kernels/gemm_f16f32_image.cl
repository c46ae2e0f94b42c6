// C = A B with A and B in half images, sums in f32, and C column-major at a byte offset.
//
// A texel of A is four terms of one row, and a texel of B four columns of one term. Past the last
// term A's spare lanes and B's border are both zero, so the loop needs no tail.
#include "image.h"

// Makes `rows` x (4 * `quads`) outputs. The items of a group take neighbouring rows and texels, so
// an item's own lie a group's size apart.
INLINE void multiply(read_only image2d_t a, read_only image2d_t b, global float* c, int m, int n,
                     int k, int rows, int quads) {
  const int first_row = get_group_id(0) * GROUP_ROWS * rows + get_local_id(0);
  const int first_quad = get_group_id(1) * GROUP_QUADS * quads + get_local_id(1);
  if (first_row >= m || first_quad * 4 >= n) return;

  float4 sums[BLOCK_ROWS][BLOCK_QUADS];
  UNROLL for (int i = 0; i < rows; ++i) { UNROLL for (int j = 0; j < quads; ++j) sums[i][j] = 0; }
  for (int term = 0; term < k; term += 4) {
    float4 b_values[BLOCK_QUADS][4];
    UNROLL for (int j = 0; j < quads; ++j) {
      UNROLL for (int t = 0; t < 4; ++t) {
        b_values[j][t] = convert_float4(READ_TEXEL(b, first_quad + j * GROUP_QUADS, term + t));
      }
    }
    UNROLL for (int i = 0; i < rows; ++i) {
      const float4 a_values = convert_float4(READ_TEXEL(a, term / 4, first_row + i * GROUP_ROWS));
      UNROLL for (int j = 0; j < quads; ++j) {
        sums[i][j] = fma((float4)a_values.x, b_values[j][0], sums[i][j]);
        sums[i][j] = fma((float4)a_values.y, b_values[j][1], sums[i][j]);
        sums[i][j] = fma((float4)a_values.z, b_values[j][2], sums[i][j]);
        sums[i][j] = fma((float4)a_values.w, b_values[j][3], sums[i][j]);
      }
    }
  }
  UNROLL for (int i = 0; i < rows; ++i) {
    UNROLL for (int j = 0; j < quads; ++j) {
      const int row = first_row + i * GROUP_ROWS, col = (first_quad + j * GROUP_QUADS) * 4;
      const float lanes[4] = {sums[i][j].x, sums[i][j].y, sums[i][j].z, sums[i][j].w};
      UNROLL for (int lane = 0; lane < 4; ++lane) {
        if (row < m && col + lane < n) c[(size_t)(col + lane) * m + row] = lanes[lane];
      }
    }
  }
}

KERNEL(GROUP_ROWS, GROUP_QUADS)
void four_outputs(read_only image2d_t a, read_only image2d_t b, global char* c, ulong c_offset,
                  int m, int n, int k) {
  multiply(a, b, (global float*)(c + c_offset), m, n, k, 1, 1);
}

// Reads far fewer texels a product, but needs a large C to keep the device busy.
KERNEL(GROUP_ROWS, GROUP_QUADS)
void block_of_outputs(read_only image2d_t a, read_only image2d_t b, global char* c, ulong c_offset,
                      int m, int n, int k) {
  multiply(a, b, (global float*)(c + c_offset), m, n, k, BLOCK_ROWS, BLOCK_QUADS);
}
