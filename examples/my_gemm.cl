// C = A * B, all row-major, with one work-item for each element of C.
kernel void my_gemm(global const float* a, global const float* b, global float* c, int m, int n,
                    int k) {
  const int col = get_global_id(0);
  const int row = get_global_id(1);
  if (row >= m || col >= n) return;

  float sum = 0.0f;
  int t = 0;
  for (; t + 4 <= k; t += 4) {
    const global float* column = b + t * n + col;
    sum += dot(vload4(0, a + row * k + t),
               (float4)(column[0], column[n], column[2 * n], column[3 * n]));
  }
#ifndef FORGET_THE_TAIL
  for (; t < k; ++t) sum += a[row * k + t] * b[t * n + col];
#endif
  c[row * n + col] = sum;
}
