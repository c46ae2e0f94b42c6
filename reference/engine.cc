#include "ulpscope/reference/engine.h"

#include <algorithm>
#include <limits>

#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

using simd::Block;
using simd::kMaxLanes;
using simd::kTileRows;

constexpr size_t kDepthBytes = 2048;
constexpr size_t kMaxRows = 2048;
constexpr size_t kBlockBytes = 384 << 10;
// Packing an element takes about as long as this many multiply-adds.
constexpr double kPackCost = 8;
// Fewer multiply-adds than this do not repay waking a thread.
constexpr double kWorkPerThread = 2e6;

// The size of the equal parts, each a multiple of `unit`, that cover `size` with at most `limit`.
size_t even_part(size_t size, size_t limit, size_t unit) {
  return round_up(ceil_div(size, ceil_div(size, limit)), unit);
}

// Each thread keeps the largest buffer that it has needed, so that small products allocate nothing.
template <class T>
T* scratch(size_t count) {
  thread_local Tensor buffer;
  const size_t words = ceil_div(count * sizeof(T), sizeof(double));
  if (buffer.empty() || buffer.count() < words) buffer = make_tensor(Type::f64, {words});
  return reinterpret_cast<T*>(buffer.data());
}

template <class T>
void pack(const Sums<T>& sums, const MatrixView& from, const Block& block,
          const simd::Panels<T>& to) {
  simd::pack(from, block, to);
  if (!sums.prepare) return;
  for (size_t col = 0; col < block.cols; col += to.width) {
    sums.prepare({to.data + col / to.width * to.stride, block.rows * to.width});
  }
}

// One thread's block of the result, from start to end.
template <class T>
void compute_part(const Sums<T>& sums, const Block& part) {
  const size_t k = sums.a.cols, n = sums.b.cols;
  const size_t tile_cols = simd::tile_cols(sizeof(T));
  const size_t depth = even_part(k, kDepthBytes / sizeof(T), kMaxLanes);
  const size_t a_stride = depth + kMaxLanes;
  const size_t width = even_part(part.cols, kBlockBytes / sizeof(T) / depth, tile_cols);
  T* const a = scratch<T>(part.rows * a_stride + depth * width);
  const simd::Panels<T> b{a + part.rows * a_stride, tile_cols, depth * tile_cols};

  for (size_t term = 0; term < k; term += depth) {
    const size_t terms = std::min(depth, k - term);
    pack(sums, sums.a, {part.row, term, part.rows, terms}, {a, a_stride});
    for (size_t col = part.col; col < part.col + part.cols; col += width) {
      const size_t cols = std::min(width, part.col + part.cols - col);
      pack(sums, sums.b, {term, col, terms, cols}, b);
      for (size_t row = 0, rows = 0; row < part.rows; row += rows) {
        rows = even_part(part.rows - row, kTileRows, 1);
        T* const out = sums.out + (part.row + row) * n + col;
        simd::multiply({a + row * a_stride, a_stride, b, out, n, rows, cols, terms, term == 0});
        if (term + terms == k) sums.finish({part.row + row, col, rows, cols});
      }
    }
  }
}

double work_of(size_t rows, size_t cols) {
  return static_cast<double>(rows) * cols + kPackCost * (rows + cols);
}

// The size of the parts that lets the busiest thread finish first.
Block choose_part(size_t m, size_t n, size_t threads, size_t tile_cols) {
  Block best;
  double least = std::numeric_limits<double>::infinity();
  for (size_t down = ceil_div(m, kMaxRows), end = down + threads; down < end; ++down) {
    for (size_t across = 1; across <= threads; ++across) {
      const size_t rows = ceil_div(m, down), cols = round_up(ceil_div(n, across), tile_cols);
      const size_t parts = ceil_div(m, rows) * ceil_div(n, cols);
      const double work = ceil_div(parts, threads) * work_of(rows, cols);
      if (work < least) least = work, best = {0, 0, rows, cols};
    }
  }
  return best;
}

}  // namespace

template <class T>
void compute(const Sums<T>& sums, pthreadpool_t pool) {
  const size_t m = sums.a.rows, n = sums.b.cols, k = sums.a.cols;
  if (m == 0 || n == 0) return;
  if (k == 0) {
    std::fill_n(sums.out, m * n, T{});
    return sums.finish({0, 0, m, n});
  }
  if (n == 1 && m > 1) {
    // Lanes run along rows, and a column lies in memory as its transpose does.
    const auto finish = [&](const Block& done) { sums.finish({done.col, 0, done.cols, 1}); };
    return compute<T>({sums.b.transposed(), sums.a.transposed(), sums.out, sums.prepare, finish},
                      pool);
  }
  const auto threads = static_cast<size_t>(
      std::clamp<double>(work_of(m, n) * k / kWorkPerThread, 1, thread_count(pool)));
  const Block size = choose_part(m, n, threads, simd::tile_cols(sizeof(T)));
  const size_t across = ceil_div(n, size.cols);
  const auto run = [&](size_t index, size_t) {
    const size_t row = index / across * size.rows, col = index % across * size.cols;
    compute_part(sums, {row, col, std::min(size.rows, m - row), std::min(size.cols, n - col)});
  };
  parallel_for(threads > 1 ? pool : nullptr, ceil_div(m, size.rows) * across, 1, std::ref(run));
}

template void compute(const Sums<double>&, pthreadpool_t);
template void compute(const Sums<float>&, pthreadpool_t);
template void compute(const Sums<uint32_t>&, pthreadpool_t);

}  // namespace ulpscope
