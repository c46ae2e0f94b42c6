// The most arithmetic and the most memory traffic that a device manages.

// 256 operations for each step of each work-item.
kernel void multiply_add(global float* out, int steps) {
  const float16 lanes = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const float x = out[0];
  float16 a = lanes + get_global_id(0), b = a + 16, c = a + 32, d = a + 48;
  float16 e = a + 64, f = a + 80, g = a + 96, h = a + 112;
  for (int i = 0; i < steps; ++i) {
    a = a * x + x, b = b * x + x, c = c * x + x, d = d * x + x;
    e = e * x + x, f = f * x + x, g = g * x + x, h = h * x + x;
  }
  if (any(a + b + c + d + e + f + g + h == -1.0f)) out[1] = x;
}

// A work-item takes 256 bytes: consecutive ones for a CPU, and spread for a GPU, whose neighbouring
// work-items must read neighbouring bytes. The data never holds the value that is looked for.
kernel void read_consecutive(global uint16* data) {
  const size_t i = 4 * get_global_id(0);
  if (all((data[i] | data[i + 1] | data[i + 2] | data[i + 3]) == 1)) data[0] = 0;
}

kernel void read_spread(global uint4* data) {
  const size_t first = get_group_id(0) * get_local_size(0) * 16 + get_local_id(0);
  uint4 seen = 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) seen |= data[first + i * get_local_size(0)];
  if (all(seen == 1)) data[0] = 0;
}
