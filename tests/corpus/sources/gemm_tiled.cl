// C = A * B through square tiles in local memory.

enum { NONE, READS_BEFORE_BARRIER, STALE_TAIL, PADS_ONLY_A, WHOLE_TILES_ONLY };

// With BLOCKED, B is stored in panels that are TILE columns wide.
int b_index(int i, int col, int n, int k) {
  return BLOCKED ? (col / TILE * k + i) * TILE + col % TILE : i * n + col;
}

kernel void gemm(global const float* a, global const float* b, global float* c, int m, int n,
                 int k) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int x = get_local_id(0), y = get_local_id(1);
  const int col = get_global_id(0), row = get_global_id(1);
  const int end = FAULT == WHOLE_TILES_ONLY ? k / TILE * TILE : k;
  float sum = 0;
  for (int start = 0; start < end; start += TILE) {
    const bool in_a = row < m && start + x < k;
    const bool in_b = col < n && start + y < (FAULT == PADS_ONLY_A ? k + 1 : k);
    const bool must_pad = FAULT != STALE_TAIL || start == 0;
    if (in_a || must_pad) a_tile[y][x] = in_a ? a[row * k + start + x] : 0;
    if (in_b || must_pad) b_tile[y][x] = in_b ? b[b_index(start + y, col, n, k)] : 0;
    // Another work-item fills this slot. Merely dropping the barrier would not show on PoCL, which
    // adds one of its own to the loop below.
    const float early = FAULT == READS_BEFORE_BARRIER ? a_tile[y][TILE - 1] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; ++i) {
      const bool raced = FAULT == READS_BEFORE_BARRIER && i == TILE - 1;
      sum = fma(raced ? early : a_tile[y][i], b_tile[i][x], sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && col < n) c[row * n + col] = sum;
}
