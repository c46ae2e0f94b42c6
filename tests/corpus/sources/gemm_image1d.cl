// C = relu(A * B + bias), with B read four columns at a time from an image over a buffer.

kernel void gemm(global const float* a, read_only image1d_buffer_t b, global const float* bias,
                 global float* c, int m, int n, int k) {
  const int quad = get_global_id(0), row = get_global_id(1), quads = n / 4;
  if (row >= m || quad >= quads) return;
  float4 sum = bias ? vload4(quad, bias) : (float4)0;
  for (int i = 0; i < k; ++i) sum += a[(long)row * k + i] * read_imagef(b, i * quads + quad);
  vstore4(fmax(sum, 0.0f), (long)row * quads + quad, c);
}
