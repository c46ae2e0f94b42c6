#include "ulpscope/reference/blocking.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/simd.h"

namespace ulpscope {
namespace {

// Sizes that suit caches of 32 KiB and 512 KiB a core, or more.
constexpr size_t kDepthBytes = 2048;         // Of a packed row of A.
constexpr size_t kL2BlockBytes = 384 << 10;  // Of whichever packed block stays in L2.
constexpr size_t kMaxRows = 2048;            // Keeps a thread's packed A near 4 MiB.
constexpr size_t kMinSide = 32;              // Of a part.

// Up to this many rows, reading B is most of the work, unless B is small enough to be in the cache.
constexpr size_t kFewRows = 24;
constexpr size_t kSmallElements = 8192;

// In multiply-adds: the time to pack an element, and to wake the threads and wait for them.
constexpr double kPackCost = 8;
constexpr double kWakeCost = 2e6;

bool worth_threads(double m, double n, double k, size_t threads) {
  const double work = (m * n + kPackCost * (m + n)) * k;
  return work - work / threads >= kWakeCost;
}

// The size of the fewest equal pieces, of at most about `limit`, that cover `size`.
size_t even_piece(size_t size, size_t limit, size_t unit) {
  return round_up(size <= limit ? size : ceil_div(size, ceil_div(size, limit)), unit);
}

// The distance to the row or column, whichever are contiguous, that is packed a little later.
size_t next_lines(const MatrixView& matrix) {
  return simd::kMaxLanes * std::max(matrix.row_stride, matrix.col_stride);
}

// Each part packs its own operands, so parts should be few and square. But threads differ in speed,
// and finish together only if there are parts to spare: a few if each takes many turns, else many.
void cut_into_parts(Blocking& plan, size_t m, size_t n, size_t k, size_t threads) {
  const size_t parts =
      k >= 4 * plan.turn ? threads + std::max<size_t>(threads / 4, 2) : 2 * threads;
  const size_t side = std::max<size_t>(std::sqrt(m * n / parts), kMinSide);
  size_t across = std::clamp<size_t>((n + side / 2) / side, 1, parts);
  const size_t down = std::min(ceil_div(parts, across), ceil_div(m, kMinSide));
  across = std::min(ceil_div(parts, down), ceil_div(n, kMinSide));
  plan.rows = ceil_div(m, down);
  plan.cols = round_up(ceil_div(n, across), plan.tile_cols);
}

}  // namespace

Blocking choose_blocking(const MatrixView& a, const MatrixView& b, size_t bytes, size_t threads) {
  const size_t m = a.rows, n = b.cols, k = a.cols;
  const size_t in_l2 = kL2BlockBytes / bytes;
  Blocking plan{.threaded = worth_threads(m, n, k, threads),
                .rows = m,
                .cols = n,
                .tile_cols = simd::tile_cols(bytes),
                .a_ahead = next_lines(a),
                .b_ahead = next_lines(b)};
  if (m > kFewRows || k * n <= kSmallElements) {
    // A block of B stays in L2 while strips of A pass through L1.
    plan.turn = plan.depth = plan.step = even_piece(k, kDepthBytes / bytes, simd::kMaxLanes);
    plan.width = in_l2 / plan.step;
  } else if (simd::has_contiguous_columns(b)) {
    // A stays in L2 while small blocks of B pass through L1, in their order in memory.
    plan.step = b.window ? 128 : 64;  // Each run of a quantised line has a cost of its own.
    plan.turn = plan.depth = even_piece(k, in_l2 / m, plan.step);
    plan.width = plan.tile_cols;
    plan.b_ahead = simd::stream_distance(b.type);
  } else {
    // Likewise, but that order is along B's rows, and it is the sums that stay in L2.
    plan.depth = plan.step = simd::kMaxLanes;
    plan.turn = 32 * plan.depth;
    plan.width = 64;
  }
  if (plan.threaded) cut_into_parts(plan, m, n, k, threads);
  plan.rows = even_piece(plan.rows, kMaxRows, 1);
  plan.width = even_piece(plan.cols, plan.width, plan.tile_cols);
  return plan;
}

}  // namespace ulpscope
