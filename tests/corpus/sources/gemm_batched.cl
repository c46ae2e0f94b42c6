// A product for each of batch * heads matrices, with grouped heads and broadcast operands. The
// lanes of a `repeat` or a `stride` are for the batch and the heads.

enum {
  NONE,
  B_IGNORES_BATCH,
  ODD_LAST_TAKES_NEIGHBOUR,
  HEADS_TILED,
  BATCH_AND_HEADS_SWAPPED,
  ZERO_STRIDE_MEANS_PACKED,
  A_HEADS_ASSUMED_PACKED,
  C_BATCH_AND_HEADS_MERGED,
  MATRIX_INDEX_IN_16_BITS,
  ONE_ROW_FOLDS_BATCH,
  PARTIAL_REPEAT_BROADCASTS,
};

ulong start_of(int2 at, int2 repeat, ulong2 stride) {
  return at.x / repeat.x * stride.x + at.y / repeat.y * stride.y;
}

kernel void gemm(global const float* a, global const float* b, global float* c, int m, int n, int k,
                 int batch, int heads, int2 a_repeat, int2 b_repeat, int a_stride, int b_stride,
                 int c_stride, ulong a_batch_stride, ulong a_heads_stride, ulong b_batch_stride,
                 ulong b_heads_stride, ulong c_batch_stride, ulong c_heads_stride) {
  const int col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  const int matrix = FAULT == MATRIX_INDEX_IN_16_BITS ? (ushort)get_global_id(2) : get_global_id(2);
  const int2 at = (int2)(matrix / heads, matrix % heads);

  int2 a_at = at, b_at = at;
  if (FAULT == BATCH_AND_HEADS_SWAPPED) a_at = b_at = (int2)(matrix % batch, matrix / batch);
  if (FAULT == B_IGNORES_BATCH) b_at.x = 0;
  // Matrices go in pairs, and one without a partner keeps the B of the pair before.
  const bool unpaired = batch > 1 && batch % 2 == 1 && at.x == batch - 1;
  if (FAULT == ODD_LAST_TAKES_NEIGHBOUR && unpaired) b_at.x -= 1;
  if (FAULT == HEADS_TILED) b_at.y = at.y % (heads / b_repeat.y) * b_repeat.y;
  if (FAULT == PARTIAL_REPEAT_BROADCASTS && a_repeat.x > 1) a_at.x = 0;
  // Single rows are stacked into one matrix, as if the batch shared its weights.
  if (FAULT == ONE_ROW_FOLDS_BATCH && m == 1 && heads == 1) b_at.x = 0;
  if (FAULT == ZERO_STRIDE_MEANS_PACKED && b_batch_stride == 0) {
    b_batch_stride = heads / b_repeat.y * b_heads_stride;
  }
  if (FAULT == A_HEADS_ASSUMED_PACKED) a_heads_stride = (ulong)m * a_stride;
  if (FAULT == C_BATCH_AND_HEADS_MERGED) c_batch_stride = heads * c_heads_stride;

  a += start_of(a_at, a_repeat, (ulong2)(a_batch_stride, a_heads_stride));
  b += start_of(b_at, b_repeat, (ulong2)(b_batch_stride, b_heads_stride));
  c += start_of(at, (int2)1, (ulong2)(c_batch_stride, c_heads_stride));
  float sum = 0;
  for (long i = 0; i < k; ++i) sum = fma(a[(long)row * a_stride + i], b[i * b_stride + col], sum);
  c[(long)row * c_stride + col] = sum;
}
