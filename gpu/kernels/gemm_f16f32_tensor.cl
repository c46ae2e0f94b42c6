// General GEMM from halves to f32 on NVIDIA's tensor cores (Ampere and later), through inline PTX.
//
// Four warps in a 2 x 2 square make a TILE x TILE block of C. Slabs of A and B, DEPTH terms thick,
// are copied asynchronously into a ring of STAGES buffers in local memory. The copies take whole
// 16-byte chunks, so an operand that is not made of them is padded first.
typedef ushort Input;
typedef ushort Padded;
#include "gemm_product.h"
#include "pad.h"
#include "tiling.h"

#define CHUNK 8  // Halves in 16 bytes.
#define SLAB_BYTES (TILE * DEPTH * 2)
#define STAGE_BYTES (2 * SLAB_BYTES)
#define COPIES (TILE * DEPTH / CHUNK / ITEMS)  // Chunks of one slab that one item copies.
#define BLOCKS (TILE / 2 / 16)                 // Blocks of 16 lines along a warp's side.

INLINE uint shared_address(local void* pointer) { return (uint)(size_t)pointer; }

// Copies 16 bytes, or writes 16 zero bytes without reading.
INLINE void copy_chunk(uint target, global const ushort* source, bool real) {
  __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source),
                   "r"(real ? 16 : 0));
}

INLINE void close_batch_of_copies(void) { __asm__ volatile("cp.async.commit_group;"); }

// Waits for the oldest slab in flight.
INLINE void await_slab(void) {
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Reads four 8 x 8 matrices. Each lane gives the address of one of their 32 rows.
INLINE uint4 read_matrices(uint address, bool transpose) {
  uint x, y, z, w;
  if (transpose) {
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "r"(address));
  } else {
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "r"(address));
  }
  return (uint4)(x, y, z, w);
}

// Adds a 16 x 16 block of A times a 16 x 8 block of B to the warp's sums.
INLINE void multiply_blocks(uint4 a, uint2 b, float* sums) {
  __asm__ volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// A slab keeps its factor's layout. Chunks change places within each 128 bytes, so that the eight
// rows of a matrix lie in different banks.
INLINE uint slab_offset(Factor factor, uint line, uint term) {
  const uint across = (factor.terms_adjacent ? DEPTH : TILE) / CHUNK;
  const uint run = factor.terms_adjacent ? line : term;
  const uint chunk = (factor.terms_adjacent ? term : line) / CHUNK;
  const uint twist = across >= 8 ? run % 8 : run / (8 / across) % across;
  return (run * across + (chunk ^ twist)) * 16;
}

// Starts copying the slab at (first_line, start). Terms from `end` on are zero in both factors.
INLINE void copy_slab(Factor factor, int first_line, int start, int end, uint slab) {
  const uint across = (factor.terms_adjacent ? DEPTH : TILE) / CHUNK, item = get_local_id(0);
  UNROLL for (int i = 0; i < COPIES; ++i) {
    const int along = item % across * CHUNK, down = item / across + i * (ITEMS / across);
    const int line = factor.terms_adjacent ? down : along;
    const int term = factor.terms_adjacent ? along : down;
    // Lines past the edge repeat the last ones. Their sums are never stored.
    const int last_line = (factor.lines - 1) & (factor.terms_adjacent ? -1 : -CHUNK);
    global const ushort* source = (global const ushort*)factor.data +
                                  index_of(factor, min(first_line + line, last_line), term);
    copy_chunk(slab + slab_offset(factor, line, term), source + index_of(factor, 0, start),
               start + term < end);
  }
}

INLINE void copy_slabs(Product p, int2 first, int start, int end, uint stage) {
  copy_slab(p.a, first.x, start, end, stage);
  copy_slab(p.b, first.y, start, end, stage + SLAB_BYTES);
  close_batch_of_copies();
}

// Reads BLOCKS blocks of 16 lines by 16 terms, each as four 8 x 8 matrices in the order in which
// the multiplication wants its registers: lines first for A, and terms first for B.
INLINE void read_blocks(Factor factor, bool lines_first, uint slab, uint first_line,
                        uint first_term, uint4* blocks) {
  const uint lane = get_local_id(0) % 32, run = lane % 8;
  const uint fast = lane / 8 % 2 * 8, slow = lane / 16 * 8;
  const uint line = first_line + (lines_first ? fast : slow) + (factor.terms_adjacent ? run : 0);
  const uint term = first_term + (lines_first ? slow : fast) + (factor.terms_adjacent ? 0 : run);
  UNROLL for (int i = 0; i < BLOCKS; ++i) {
    blocks[i] =
        read_matrices(slab + slab_offset(factor, line + i * 16, term), !factor.terms_adjacent);
  }
}

// The value of the neighbouring lane.
INLINE float trade(float value) {
  __asm__ volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+f"(value));
  return value;
}

// A lane holds two neighbouring columns of rows lane / 4 and lane / 4 + 8. Neighbouring lanes trade
// a pair, so that each has four columns of one row to store.
INLINE void store_block(Product p, int first_row, int first_col, float4 sums) {
  const uint lane = get_local_id(0) % 32;
  const bool odd = lane % 2;
  const float2 upper = sums.lo, lower = sums.hi, given = odd ? upper : lower;
  const float2 taken = (float2)(trade(given.x), trade(given.y));
  const float4 quad = odd ? (float4)(taken, lower) : (float4)(upper, taken);
  store_vector(p, first_row + lane / 4 + odd * 8, first_col + lane % 4 / 2 * 4, quad);
}

// A padded stride of 0 means that the operand is read where it is.
INLINE Factor use_padded(Factor factor, global const ushort* padded, int stride) {
  if (stride != 0) {
    factor.data = padded;
    factor.stride = stride;
  }
  return factor;
}

KERNEL(ITEMS, 1)
void multiply(PRODUCT_PARAMETERS, global float* partials, int span, global const ushort* padded_a,
              global const ushort* padded_b, int2 padded_strides) {
  local uint4 ring[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
  Product p = PRODUCT;
  p.a = use_padded(p.a, padded_a, padded_strides.x);
  p.b = use_padded(p.b, padded_b, padded_strides.y);
  const int2 first = tile_origin(p, TILE, TILE);
  const int begin = get_group_id(1) * span, end = min(begin + span, p.k);
  const uint warp = get_local_id(0) / 32, base = shared_address(ring);
  const uint2 own = (uint2)(warp / 2, warp % 2) * (TILE / 2);

  float sums[BLOCKS][2 * BLOCKS][4] = {0};
  uint4 a_blocks[2][BLOCKS], b_blocks[2][BLOCKS];
  UNROLL for (int i = 0; i < STAGES - 1; ++i) {
    copy_slabs(p, first, begin + i * DEPTH, end, base + i * STAGE_BYTES);
  }
  await_slab();
  read_blocks(p.a, true, base, own.x, 0, a_blocks[0]);
  read_blocks(p.b, false, base + SLAB_BYTES, own.y, 0, b_blocks[0]);

  for (int start = begin; start < end; start += STAGES * DEPTH) {
    UNROLL for (int step = 0; step < STAGES * DEPTH / 16; ++step) {
      const int stage = step * 16 / DEPTH, now = step % 2, next = 1 - now;
      const int next_term = (step + 1) * 16 % DEPTH;
      // The blocks are read one step ahead, so the next slab is needed during this one's last step.
      if (next_term == 0) await_slab();
      const uint slabs = base + (step + 1) * 16 / DEPTH % STAGES * STAGE_BYTES;
      read_blocks(p.a, true, slabs, own.x, next_term, a_blocks[next]);
      read_blocks(p.b, false, slabs + SLAB_BYTES, own.y, next_term, b_blocks[next]);
      if (step * 16 % DEPTH == 0) {
        copy_slabs(p, first, start + (stage + STAGES - 1) * DEPTH, end,
                   base + (stage + STAGES - 1) % STAGES * STAGE_BYTES);
      }
      UNROLL for (int i = 0; i < BLOCKS; ++i) {
        UNROLL for (int j = 0; j < BLOCKS; ++j) {
          multiply_blocks(a_blocks[now][i], b_blocks[now][j].lo, sums[i][2 * j]);
          multiply_blocks(a_blocks[now][i], b_blocks[now][j].hi, sums[i][2 * j + 1]);
        }
      }
    }
  }

  __asm__ volatile("cp.async.wait_all;" ::: "memory");

  if (span < p.k) p = writing_to_partials(p, partials);
  UNROLL for (int i = 0; i < BLOCKS; ++i) {
    UNROLL for (int j = 0; j < 2 * BLOCKS; ++j) {
      store_block(p, first.x + own.x + i * 16, first.y + own.y + j * 8, vload4(0, sums[i][j]));
    }
  }
}
