// (A - A_ZERO) * (B - zeros) in 32 bits, for a u8 A and an i8 B with a zero for each column. The
// codes are multiplied as they are, two at a time, and the zeros are taken off afterwards.

enum { NONE, PAIRS_SATURATE, ZERO_OFF_BY_ONE, ZEROS_PRODUCT_LOST, ROW_SUM_IN_16_BITS };

kernel void gemm(global const uchar* a, global const char* b, global const char* zeros,
                 global uint* c, int m, int n, int k) {
  const long col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  a += row * k;
  b += col * k;
  uint sum = 0, a_sum = 0, b_sum = 0;
  for (int i = 0; i < k; i += 2) {
    const int a_next = i + 1 < k ? a[i + 1] : 0, b_next = i + 1 < k ? b[i + 1] : 0;
    const int pair = a[i] * b[i] + a_next * b_next;
    sum += FAULT == PAIRS_SATURATE ? clamp(pair, -32768, 32767) : pair;
    a_sum += a[i] + a_next;
    b_sum += b[i] + b_next;
  }
  if (FAULT == ROW_SUM_IN_16_BITS) a_sum = (ushort)a_sum;
  const uint a_zero = A_ZERO - (FAULT == ZERO_OFF_BY_ONE), b_zero = zeros[col];
  if (FAULT != ZEROS_PRODUCT_LOST) sum += k * a_zero * b_zero;
  c[row * n + col] = sum - a_zero * b_sum - b_zero * a_sum;
}
