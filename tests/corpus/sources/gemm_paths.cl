// C = alpha * A * B + beta * C as a library computes it, with a path for each family of shapes.
// Every fault lies in one path and needs a further condition.

enum {
  NONE,
  OUTPUT_INDEX_WRAPS,
  BYTE_OFFSET_IN_24_BITS,
  GRID_CAPPED,
  ROW_LOSES_ODD_BLOCK,
  LONG_ROW_EDGE_LOSES_HALF,
  SMALL_BATCH_LOSES_HALF_BLOCK,
  SMALL_BATCH_MASKS_ONLY_B,
  VECTOR_LOAD_IGNORES_STRIDE,
  VECTOR_READ_OF_C_IGNORES_OFFSET,
  SPLIT_SUMS_FOUR_PARTS,
  SPLIT_ADDS_C_PER_PART,
  SPLIT_ROUNDS_BLOCKS_DOWN,
};

typedef struct {
  global const float *a, *b;
  global float* c;
  int m, n, k, a_stride, b_stride, c_stride, c_offset;
  float alpha, beta;
} Gemm;

// The lanes of `size` are m, n and k, and those of `offset` and `stride` are for A, B and C.
#define PARAMETERS                                                                       \
  global const float *a, global const float *b, global float *c, int4 size, int4 offset, \
      int4 stride, float alpha, float beta
#define ARGUMENTS                                                                         \
  {                                                                                       \
    a + offset.x, b + offset.y, c + offset.z, size.x, size.y, size.z, stride.x, stride.y, \
        stride.z, offset.z, alpha, beta                                                   \
  }

// Four neighbours, of which only the first `count` exist.
float4 load_quad(global const float* from, int count) {
  if (count >= 4) return vload4(0, from);
  return (float4)(from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0);
}

float4 b_quad(const Gemm* g, int i, int col) {
  long at = (long)i * g->b_stride;
  if (FAULT == BYTE_OFFSET_IN_24_BITS && g->m == 1) at = (at * 4 & 0xffffff) / 4;
  // Hardware that drops the low bits of a vector's address.
  if (FAULT == VECTOR_LOAD_IGNORES_STRIDE && g->n >= 64 && g->n % 4 == 0) at &= ~3L;
  return load_quad(g->b + at + col, g->n - col);
}

// The terms from `start` to before `end`, for four columns.
float4 sum_terms(const Gemm* g, int row, int col, int start, int end) {
  global const float* a_row = g->a + (long)row * g->a_stride;
  float4 sum = 0;
  for (int i = start; i < end; ++i) sum += a_row[i] * b_quad(g, i, col);
  return sum;
}

void store_quad(const Gemm* g, int row, int col, float4 sum, float beta) {
  long at = (long)row * g->c_stride + col;
  // Narrow indices are chosen by the sizes of the inputs alone.
  const bool narrow = (long)max(g->m, g->n) * g->k <= 65536;
  if (FAULT == OUTPUT_INDEX_WRAPS && narrow) at = (ushort)at;
  const bool vectors = g->n >= 16 && g->n % 4 == 0 && g->c_stride % 4 == 0;
  const int slip = FAULT == VECTOR_READ_OF_C_IGNORES_OFFSET && vectors ? g->c_offset % 4 : 0;
  sum *= g->alpha;
  if (beta != 0) sum += beta * load_quad(g->c + at - slip, g->n - col);
  const float lanes[4] = {sum.x, sum.y, sum.z, sum.w};
  for (int j = 0; j < min(4, g->n - col); ++j) g->c[at + j] = lanes[j];
}

// One row. Long ones are summed in halves, and others in pairs of blocks of 64.
float4 one_row(const Gemm* g, int col) {
  if (g->k >= 1024) {
    const float4 low = sum_terms(g, 0, col, 0, g->k / 2);
    if (FAULT == LONG_ROW_EDGE_LOSES_HALF && g->n > 64 && col >= g->n / 64 * 64) return low;
    return low + sum_terms(g, 0, col, g->k / 2, g->k);
  }
  const int paired = g->k / 128 * 128;
  const float4 sum = sum_terms(g, 0, col, 0, paired);
  if (FAULT == ROW_LOSES_ODD_BLOCK && paired > 0 && g->k % 64 == 0) return sum;
  return sum + sum_terms(g, 0, col, paired, g->k);
}

// Up to 64 rows, in blocks of 32 terms.
float4 small_batch(const Gemm* g, int row, int col) {
  const int whole = g->k / 32 * 32;
  float4 sum = sum_terms(g, row, col, 0, whole);
  if (FAULT == SMALL_BATCH_LOSES_HALF_BLOCK && g->m > 32 && g->k % 16 == 0) return sum;
  sum += sum_terms(g, row, col, whole, g->k);
  if (FAULT == SMALL_BATCH_MASKS_ONLY_B && g->m <= 8) {
    for (int i = g->k; i % 4 != 0; ++i) sum += g->a[(long)row * g->a_stride + i] * 0.0f;
  }
  return sum;
}

kernel void gemm(PARAMETERS) {
  const Gemm g = ARGUMENTS;
  const int col = get_global_id(0) * 4, row = get_global_id(1);
  if (row >= g.m || col >= g.n) return;
  const float4 sum = g.m == 1                  ? one_row(&g, col)
                     : g.m <= 64 && g.k >= 128 ? small_batch(&g, row, col)
                                               : sum_terms(&g, row, col, 0, g.k);
  store_quad(&g, row, col, sum, beta);
}

// A work-group for each row, of which a launch has at most 65,535.
kernel void gemm_tall(PARAMETERS) {
  const Gemm g = ARGUMENTS;
  const int col = get_global_id(0) * 4;
  if (col >= g.n) return;
  for (int row = get_group_id(1); row < g.m; row += get_num_groups(1)) {
    store_quad(&g, row, col, sum_terms(&g, row, col, 0, g.k), beta);
    if (FAULT == GRID_CAPPED) break;
  }
}

long part_index(const Gemm* g, int part, int row, int col) {
  return ((long)part * g->m + row) * ((g->n + 3) / 4) + col / 4;
}

// Each part is a whole number of blocks of 32 terms, and the last takes the remainder too.
kernel void store_parts(PARAMETERS, global float* parts, int count) {
  const Gemm g = ARGUMENTS;
  const int col = get_global_id(0) * 4, row = get_global_id(1), part = get_global_id(2);
  if (row >= g.m || col >= g.n) return;
  const int length = g.k / 32 / count * 32, start = part * length;
  const bool assumed_even = FAULT == SPLIT_ROUNDS_BLOCKS_DOWN && g.k % 32 == 0;
  const int end = part == count - 1 && !assumed_even ? g.k : start + length;
  vstore4(sum_terms(&g, row, col, start, end), part_index(&g, part, row, col), parts);
}

kernel void sum_parts(PARAMETERS, global const float* parts, int count) {
  const Gemm g = ARGUMENTS;
  const int col = get_global_id(0) * 4, row = get_global_id(1);
  if (row >= g.m || col >= g.n) return;
  float4 sum = 0;
  for (int part = 0; part < (FAULT == SPLIT_SUMS_FOUR_PARTS ? 4 : count); ++part) {
    sum += vload4(part_index(&g, part, row, col), parts);
  }
  store_quad(&g, row, col, sum, FAULT == SPLIT_ADDS_C_PER_PART ? beta * count : beta);
}
