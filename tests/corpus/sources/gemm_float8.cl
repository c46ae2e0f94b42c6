// An e5m2 A by an e4m3 B. Each may have scales, for A's rows and B's columns.

enum { NONE, BIAS_OF_8, SUBNORMALS_AS_NORMALS, TOP_BINADE_SPECIAL, NAN_IS_480, E5M2_FLUSHED };

float from_e4m3(uchar bits) {
  const int exponent = bits >> 3 & 15, fraction = bits & 7;
  const bool subnormal = exponent == 0 && (FAULT != SUBNORMALS_AS_NORMALS || fraction == 0);
  float x = subnormal ? fraction * 0x1p-9f : ((8 + fraction) << exponent) * 0x1p-10f;
  if (FAULT == BIAS_OF_8) x /= 2;
  if (FAULT == TOP_BINADE_SPECIAL && exponent == 15) x = fraction ? NAN : INFINITY;
  if (FAULT != NAN_IS_480 && exponent == 15 && fraction == 7) x = NAN;
  return bits & 128 ? -x : x;
}

// It is the top byte of a half.
float from_e5m2(uchar bits) {
  const ushort wide = FAULT == E5M2_FLUSHED && (bits & 0x7c) == 0 ? 0 : bits << 8;
  return vload_half(0, (const half*)&wide);
}

kernel void gemm(global const uchar* a, global const uchar* b, global const float* a_scales,
                 global const float* b_scales, global float* c, int m, int n, int k) {
  const long col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  float sum = 0;
  for (long i = 0; i < k; ++i) sum += from_e5m2(a[row * k + i]) * from_e4m3(b[i * n + col]);
  c[row * n + col] = a_scales ? sum * a_scales[row] * b_scales[col] : sum;
}
