// Expand in repeat mode, four neighbours in a row a work-item. Sizes are (n, c, h, w).

enum { NONE, DIVIDES_BY_RECIPROCAL, WIDE_ROWS_SPLAT };

int divide(int x, int by) {
  return FAULT == DIVIDES_BY_RECIPROCAL ? (int)(x * (1.0f / by)) : x / by;
}

kernel void expand(global const uint* input, global uint* output, int4 size, int4 times) {
  const int4 out = size * times;
  const int quads = (out.w + 3) / 4, at = get_global_id(0);
  if (at >= out.x * out.y * out.z * quads) return;
  const int row = at / quads, x = at % quads * 4;
  const int n = divide(row / (out.y * out.z), times.x);
  const int c = divide(row / out.z % out.y, times.y);
  const int h = divide(row % out.z, times.z);
  global const uint* from = input + ((n * size.y + c) * size.z + h) * size.w;
  // Four neighbours share one source if the factor is a multiple of 4.
  const bool looks_shared = out.w >= 64 && out.w % 4 == 0 && times.w >= 4;
  const bool splat = times.w % 4 == 0 || (FAULT == WIDE_ROWS_SPLAT && looks_shared);
  for (int j = 0; j < min(4, out.w - x); ++j) {
    output[row * out.w + x + j] = from[divide(splat ? x : x + j, times.w)];
  }
}
