// A GEMM with sound arithmetic, with a FAULT in which elements it reads or writes.

enum {
  SKIPS_LAST_ROW,
  SKIPS_LAST_COLUMN,
  SKIPS_ONE_ELEMENT,
  SKIPS_ROWS_PAST_1024,
  SHORT_LAUNCH,
  LOSES_LAST_TERM,
  LOSES_TERMS_PAST_4096,
  LOSES_ONE_TERM_OF_ONE_ELEMENT,
  DOUBLES_TERM_256,
  WRONG_WHEN_ALL_LARGE,
  WRONG_WHEN_N_IS_1,
  WRONG_TAIL_OF_12,
  WRONG_WHEN_SQUARE,
  SKIPS_HALF_TILE,
  ALIGNED_PATH_IGNORES_STRIDE,
  ALIGNED_PATH_READS_C,
  ALIGNED_PATH_SWAPS_TERMS,
  COLUMN_IN_8_BITS,
  INDEX_IN_16_BITS,
  OFFSET_IN_BYTES,
  ODD_OFFSET_ROUNDED_DOWN,
  IGNORES_B_STRIDE,
  READS_C_WITHOUT_OFFSET,
  READS_C_PACKED_AT_BETA_ONE,
  WRITES_PAST_END,
  WRITES_BEFORE_START,
  WRITES_IN_ROW_GAP,
  CHANGES_INPUT,
  READS_PAST_END,
};

bool is_skipped(int row, int col, int m, int n) {
  if (FAULT == SKIPS_LAST_ROW) return m > 4 && m % 4 == 1 && row == m - 1;
  if (FAULT == SKIPS_LAST_COLUMN) return n > 1 && n % 2 == 1 && col == n - 1;
  if (FAULT == SKIPS_ONE_ELEMENT) return row == 40 && col == 50;
  if (FAULT == SKIPS_ROWS_PAST_1024) return row >= 1024;
  if (FAULT == SKIPS_HALF_TILE) return m > 64 && m % 64 == 32 && row >= m - 32;
  return false;
}

int term_count(int m, int n, int k) {
  if (FAULT == LOSES_LAST_TERM && k > 8 && k % 8 == 1) return k - 1;
  if (FAULT == LOSES_TERMS_PAST_4096) return min(k, 4096);
  if (FAULT == WRONG_WHEN_ALL_LARGE && m > 128 && n > 128 && k > 128) return k - 1;
  if (FAULT == WRONG_WHEN_N_IS_1 && n == 1 && m > 16 && k > 16) return k - 1;
  if (FAULT == WRONG_TAIL_OF_12 && k > 16 && k % 16 == 12) return k - 4;
  if (FAULT == WRONG_WHEN_SQUARE && m == n && n == k && k > 8) return k - 1;
  return k;
}

kernel void gemm(global float* a, global const float* b, global float* c, int m, int n, int k,
                 float alpha, float beta, int4 offset, int4 stride) {
  const int col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n || is_skipped(row, col, m, n)) return;
  const bool is_last = row == m - 1 && col == n - 1;
  const bool aligned = m % 16 == 0 && n % 16 == 0 && k % 16 == 0;

  if (FAULT == OFFSET_IN_BYTES) offset.x /= sizeof(float);
  if (FAULT == ODD_OFFSET_ROUNDED_DOWN) offset.y &= ~1;
  if (FAULT == IGNORES_B_STRIDE) stride.y = n;
  if (FAULT == ALIGNED_PATH_IGNORES_STRIDE && aligned && stride.x % 4 == 0) stride.x = k;
  a += offset.x;
  b += offset.y + (FAULT == COLUMN_IN_8_BITS ? (uchar)col : col);

  float sum = 0;
  for (int i = 0; i < term_count(m, n, k); ++i) {
    if (FAULT == LOSES_ONE_TERM_OF_ONE_ELEMENT && is_last && i == 100) continue;
    int at = row * stride.x + i;
    if (FAULT == INDEX_IN_16_BITS) at = (ushort)at;
    if (FAULT == ALIGNED_PATH_SWAPS_TERMS && aligned && i % 4 >= 2) {
      at = row * stride.x + (i ^ 1);
    }
    sum = fma(a[at], b[i * stride.y], sum);
    if (FAULT == DOUBLES_TERM_256 && i == 256) sum = fma(a[at], b[i * stride.y], sum);
  }
  if (FAULT == READS_PAST_END && is_last && k % 4 != 0) sum += 0 * a[row * stride.x + k];

  const int to = offset.z + row * stride.z + col;
  int from = to;
  if (FAULT == READS_C_WITHOUT_OFFSET) from -= offset.z;
  if (FAULT == READS_C_PACKED_AT_BETA_ONE && beta == 1) from = offset.z + row * n + col;
  const bool reads_c = beta != 0 || (FAULT == ALIGNED_PATH_READS_C && aligned);
  c[to] = fma(alpha, sum, reads_c ? beta * c[from] : 0);

  if (FAULT == WRITES_PAST_END && is_last && n % 4 == 3) c[to + 1] = 0;
  if (FAULT == WRITES_BEFORE_START && row == 0 && col == 0 && offset.z > 0) c[to - 1] = 0;
  if (FAULT == WRITES_IN_ROW_GAP && row < m - 1 && col == n - 1 && stride.z > n) c[to + 1] = 0;
  if (FAULT == CHANGES_INPUT && is_last && n == 1) a[row * stride.x] = sum;
}
