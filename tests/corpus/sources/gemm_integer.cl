// C = A * B modulo 2^32. A is row-major with A_BITS a value, and B column-major with B_BITS.

enum { NONE, MAD24, SUM_IN_FLOAT, SUM_IN_16_BITS, SATURATES, SIGN_EXTENDS, HIGH_BITS_FIRST };

uint load(global const uint* cells, int at, int bits) {
  const int per_cell = 32 / bits;
  const uint cell = cells[at / per_cell];
  const int slot = FAULT == HIGH_BITS_FIRST && bits == 4 ? (at % per_cell) ^ 1 : at % per_cell;
  const uint at_top = cell << (32 - bits - slot * bits);
  return FAULT == SIGN_EXTENDS ? as_uint(as_int(at_top) >> (32 - bits)) : at_top >> (32 - bits);
}

// What mad24 multiplies on a device with a 24-bit multiplier. Others may use all 32 bits.
uint low_24_bits(uint x) { return as_uint(as_int(x << 8) >> 8); }

uint add_product(uint x, uint y, uint sum) {
  if (FAULT == MAD24) return low_24_bits(x) * low_24_bits(y) + sum;
  if (FAULT == SUM_IN_FLOAT) return (uint)(long)(float)as_int(x * y + sum);
  if (FAULT == SUM_IN_16_BITS) return (ushort)(x * y + sum);
  if (FAULT == SATURATES) return as_uint(add_sat(as_int(x * y), as_int(sum)));
  return x * y + sum;
}

kernel void gemm(global const uint* a, global const uint* b, global uint* c, int m, int n, int k) {
  const int col = get_global_id(0), row = get_global_id(1);
  if (row >= m || col >= n) return;
  uint sum = 0;
  for (int i = 0; i < k; ++i) {
    sum = add_product(load(a, row * k + i, A_BITS), load(b, col * k + i, B_BITS), sum);
  }
  c[row * n + col] = sum;
}
