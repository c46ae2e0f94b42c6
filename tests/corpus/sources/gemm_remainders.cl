// C = A * B, four rows a work-item. M_TAIL is m % 4 and K_TAIL is k % 2, fixed when it is built.

enum { NONE, THREE_ROWS_STORE_TWO, LONE_ROW_LOSES_ODD_TERM };

kernel void gemm(global const float* a, global const float* b, global float* c, int m, int n,
                 int k) {
  const long col = get_global_id(0), row = get_global_id(1) * 4;
  if (row >= m || col >= n) return;
  const int rows = row + 4 <= m ? 4 : M_TAIL;
  for (int r = 0; r < rows; ++r) {
    global const float* a_row = a + (row + r) * k;
    float sum = 0;
    for (long i = 0; i < k - K_TAIL; i += 2) {
      sum = fma(a_row[i], b[i * n + col], sum);
      sum = fma(a_row[i + 1], b[(i + 1) * n + col], sum);
    }
#if K_TAIL == 1
    if (FAULT != LONE_ROW_LOSES_ODD_TERM || rows != 1 || row == 0) {
      sum = fma(a_row[k - 1], b[(k - 1L) * n + col], sum);
    }
#endif
#if M_TAIL == 3
    if (FAULT == THREE_ROWS_STORE_TWO && rows == 3 && r == 2) break;
#endif
    c[(row + r) * n + col] = sum;
  }
}
