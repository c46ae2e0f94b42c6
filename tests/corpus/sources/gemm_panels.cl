// C = A * B. B is packed into panels of 16 columns, whose depth is padded to whole tiles of 16, and
// tiles of A go through local memory. A work-item computes one row of a panel.

enum { NONE, STALE_PANEL, STALE_LOCAL_TILE, LAST_BAND_ASSUMED_FULL, DEEP_TAIL_RESTARTS };

int depth_of(int k) { return (k + 15) / 16 * 16; }

kernel void pack(global const float* b, global float* panels, int n, int k) {
  const int col = get_global_id(0), i = get_global_id(1);
  // Wide matrices of whole panels take a plain copy, which leaves the padding as it was.
  if (FAULT == STALE_PANEL && n >= 64 && n % 16 == 0 && i >= k) return;
  panels[((long)(col / 16) * depth_of(k) + i) * 16 + col % 16] =
      col < n && i < k ? b[(long)i * n + col] : 0;
}

// The (row, panel) of a work-group's tile. Tiles are visited in bands of 8 rows, for the cache.
int2 tile_of(int group, int rows, int panels) {
  const int first = group / (8 * panels) * 8, within = group % (8 * panels);
  const int height = FAULT == LAST_BAND_ASSUMED_FULL ? min(rows, 8) : min(rows - first, 8);
  return (int2)(first + within % height, within / height);
}

kernel void gemm(global const float* a, global const float* panels, global float* c, int m, int n,
                 int k) {
  local float a_tile[16][16];
  const int2 tile = tile_of(get_group_id(0), (m + 15) / 16, (n + 15) / 16);
  const int y = get_local_id(0), row = tile.x * 16 + y, depth = depth_of(k);
  float16 sum = 0;
  for (int start = 0; start < depth; start += 16) {
    // Interior tiles of deep products rely on the zeros in the panel.
    const bool stale = FAULT == STALE_LOCAL_TILE && k > 64 && tile.x * 16 + 16 <= m;
    for (int r = 0; r < 16; ++r) {
      const int from = tile.x * 16 + r;
      const bool inside = from < m && start + y < k;
      if (inside || !stale) a_tile[r][y] = inside ? a[(long)from * k + start + y] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // A last slab of 256 that holds only a partial tile is taken for the first, in the edge panel.
    const bool lone_tail = start % 256 == 0 && start + 16 > k;
    if (FAULT == DEEP_TAIL_RESTARTS && lone_tail && tile.y * 16 + 16 > n) sum = 0;
    for (int i = 0; i < 16; ++i) {
      sum += a_tile[y][i] * vload16((long)tile.y * depth + start + i, panels);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row >= m) return;
  float lanes[16];
  vstore16(sum, 0, lanes);
  for (int j = 0; j < min(16, n - tile.y * 16); ++j) c[(long)row * n + tile.y * 16 + j] = lanes[j];
}
