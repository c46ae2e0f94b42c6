// C = A * B with k split into PARTS, which meet in a scratch buffer or add into C.
#include "numbers.h"

enum { NONE, PARTS_ROUNDED_DOWN, EMPTY_PART_UNWRITTEN, PARTS_IN_16_BITS, LOST_UPDATE };

int part_length(int k) {
  return FAULT == PARTS_ROUNDED_DOWN && k > 64 ? k / PARTS : (k + PARTS - 1) / PARTS;
}

float part_sum(global const float* a, global const float* b, int n, int k, int element, int part) {
  const int row = element / n, col = element % n;
  const int start = part * part_length(k), end = min(start + part_length(k), k);
  float sum = 0;
  for (int i = start; i < end; ++i) sum = fma(a[row * k + i], b[i * n + col], sum);
  return FAULT == PARTS_IN_16_BITS ? round_to(sum, 16) : sum;
}

kernel void store_parts(global const float* a, global const float* b, global float* parts, int m,
                        int n, int k) {
  const int element = get_global_id(0), part = get_global_id(1);
  if (element >= m * n) return;
  if (FAULT == EMPTY_PART_UNWRITTEN && part * part_length(k) >= k) return;
  parts[element * PARTS + part] = part_sum(a, b, n, k, element, part);
}

kernel void sum_parts(global const float* parts, global float* c, int count) {
  const int element = get_global_id(0);
  if (element >= count) return;
  float sum = 0;
  for (int part = 0; part < PARTS; ++part) sum += parts[element * PARTS + part];
  c[element] = sum;
}

void add_atomically(volatile global uint* to, float x) {
  uint old;
  do {
    old = *to;
  } while (atomic_cmpxchg(to, old, as_uint(as_float(old) + x)) != old);
}

kernel void add_parts(global const float* a, global const float* b, global float* c, int m, int n,
                      int k) {
  const int element = get_global_id(0), part = get_global_id(1);
  const bool inside = element < m * n;
  const float sum = inside ? part_sum(a, b, n, k, element, part) : 0;
  if (FAULT == LOST_UPDATE) {
    // The barrier makes the race come out the same way on every run.
    const float old = inside ? c[element] : 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (inside) c[element] = old + sum;
  } else if (inside) {
    add_atomically((volatile global uint*)c + element, sum);
  }
}
