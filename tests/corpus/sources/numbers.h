// Narrow and directed arithmetic, built from f32 so that it needs no extension.
#pragma OPENCL FP_CONTRACT OFF

// Keeps `bits` of the 24 significant bits, rounding toward zero.
float cut_to(float x, int bits) {
  return isnan(x) ? x : as_float(as_uint(x) & (~0u << (24 - bits)));
}

// Keeps `bits` of the 24 significant bits, rounding to nearest even.
float round_to(float x, int bits) {
  const int lost = 24 - bits;
  const uint odd = (as_uint(x) >> lost) & 1;
  return isnan(x) ? x : as_float((as_uint(x) + (1u << (lost - 1)) - 1 + odd) & (~0u << lost));
}

float round_to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return vload_half(0, (half*)&bits);
}

float cut_to_half(float x) {
  ushort bits;
  vstore_half_rtz(x, 0, (half*)&bits);
  return vload_half(0, (half*)&bits);
}

float flush_below(float x, float smallest) { return fabs(x) < smallest ? 0.0f : x; }

// x + y, rounded toward zero. The sign of the exact error says whether the sum was rounded outward.
float add_truncating(float x, float y) {
  const float sum = x + y;
  const float y_part = sum - x;
  const float error = (x - (sum - y_part)) + (y - y_part);
  const bool outward = (sum > 0 && error < 0) || (sum < 0 && error > 0);
  return outward ? as_float(as_uint(sum) - 1) : sum;
}
