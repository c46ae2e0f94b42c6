#include "ulpscope/reference/engine.h"

#include <algorithm>

#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/blocking.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

using simd::Block;
using simd::kMaxLanes;
using simd::kTileRows;

// Each thread keeps the largest buffer that it has needed, so that small products allocate nothing.
void* scratch(size_t bytes) {
  thread_local Tensor buffer;
  if (buffer.empty() || buffer.shape[0] < bytes) buffer = make_tensor(Type::u8, {bytes});
  return buffer.data();
}

template <class T>
void pack(const Sums<T>& sums, const MatrixView& from, const Block& block,
          const simd::Panels<T>& to, size_t ahead) {
  from.window ? simd::pack_quantised(from, block, to) : simd::pack(from, block, to, ahead);
  if (!sums.prepare) return;
  for (size_t col = 0; col < block.cols; col += to.width) {
    sums.prepare({to.data + col / to.width * to.stride, block.rows * to.width});
  }
}

// The last two strips share their rows, so that neither is too low to fill the FMA pipeline.
size_t strip_rows(size_t left) {
  return left <= kTileRows ? left : std::min(kTileRows, ceil_div(left, 2));
}

// Adds the terms from `start` to `stop`, at most plan.depth of them, to a part of the result.
template <class T>
void add_terms(const Sums<T>& sums, const Blocking& plan, const Block& part, size_t start,
               size_t stop) {
  const size_t n = sums.b.cols, right = part.col + part.cols;
  // Where its layout allows, a strip of A is packed just before its first use. If that is also its
  // last, all strips share one place in the L1 cache.
  const bool by_strips = plan.step == plan.depth && !simd::has_contiguous_columns(sums.a);
  const bool one_strip = by_strips && plan.width >= part.cols;
  // The padding keeps a strip's rows in different cache sets.
  const size_t a_stride = plan.depth + kMaxLanes;
  const size_t a_size = (one_strip ? kTileRows : part.rows) * a_stride;
  auto* const a = static_cast<T*>(scratch((a_size + plan.step * plan.width) * sizeof(T)));
  const simd::Panels<T> b{a + a_size, plan.tile_cols, plan.step * plan.tile_cols};
  const auto pack_a = [&](size_t row, size_t rows, T* to) {
    pack(sums, sums.a, {part.row + row, start, rows, stop - start}, {to, a_stride}, plan.a_ahead);
  };

  if (!by_strips) pack_a(0, part.rows, a);
  for (size_t col = part.col; col < right; col += plan.width) {
    for (size_t term = start; term < stop; term += plan.step) {
      const size_t cols = std::min(plan.width, right - col),
                   terms = std::min(plan.step, stop - term);
      pack(sums, sums.b, {term, col, terms, cols}, b, plan.b_ahead);
      for (size_t row = 0, rows = 0; row < part.rows; row += rows) {
        rows = strip_rows(part.rows - row);
        T* const strip = one_strip ? a : a + row * a_stride;
        T* const out = sums.out + (part.row + row) * n + col;
        if (by_strips && col == part.col) pack_a(row, rows, strip);
        simd::multiply({strip + term - start, a_stride, b, out, n, rows, cols, terms, term == 0,
                        sums.is_quantised()});
        if (term + terms == sums.a.cols) sums.finish({part.row + row, col, rows, cols});
      }
    }
  }
}

// The same for a product of one row, which need not pack B.
void add_terms_to_row(const Sums<double>& sums, const Block& part, size_t start, size_t stop) {
  const size_t terms = stop - start, padded = round_up(terms, kMaxLanes);
  auto* const a = static_cast<double*>(scratch(padded * sizeof(double)));
  if (start == 0) std::fill_n(sums.out + part.col, part.cols, 0);
  simd::pack(sums.a, {0, start, 1, terms}, {a, padded});
  simd::multiply_row(a, sums.b, {start, part.col, terms, part.cols}, sums.out + part.col);
  if (stop == sums.a.cols) sums.finish(part);
}

template <class T>
void take_turn(const Sums<T>& sums, const Blocking& plan, const Block& part, size_t start,
               size_t stop) {
  if constexpr (std::is_same_v<T, double>) {
    if (sums.a.rows == 1 && !sums.prepare && !sums.is_quantised()) {
      return add_terms_to_row(sums, part, start, stop);
    }
  }
  for (; start < stop; start += plan.depth) {
    add_terms(sums, plan, part, start, std::min(start + plan.depth, stop));
  }
}

template <class T>
void compute_one(const Sums<T>& sums, pthreadpool_t pool) {
  const size_t m = sums.a.rows, n = sums.b.cols, k = sums.a.cols;
  if (m == 0 || n == 0) return;
  if (k == 0) {
    std::fill_n(sums.out, m * n, T{});
    return sums.finish({0, 0, m, n});
  }
  if (n == 1 && m > 1) {
    // Lanes run along rows, and a column lies in memory as its transpose does.
    const auto finish = [&](const Block& done) { sums.finish({done.col, 0, done.cols, 1}); };
    return compute_one<T>(
        {sums.b.transposed(), sums.a.transposed(), sums.out, sums.prepare, finish}, pool);
  }
  const Blocking plan = choose_blocking(sums.a, sums.b, sizeof(T), thread_count(pool));
  const size_t across = ceil_div(n, plan.cols);
  const auto body = [&](size_t index, size_t turn) {
    const size_t row = index / across * plan.rows, col = index % across * plan.cols;
    const Block part{row, col, std::min(plan.rows, m - row), std::min(plan.cols, n - col)};
    take_turn(sums, plan, part, turn * plan.turn, std::min((turn + 1) * plan.turn, k));
  };
  parallel_turns(plan.threaded ? pool : nullptr, ceil_div(m, plan.rows) * across,
                 ceil_div(k, plan.turn), std::ref(body));
}

// The same values, a byte each, so that every matrix of a stack starts at a whole byte.
Tensor unpacked(const MatrixView& matrix) {
  Tensor bytes =
      make_tensor(is_signed(matrix.type) ? Type::i8 : Type::u8, {matrix.rows, matrix.cols});
  for (size_t i = 0; i < bytes.count(); ++i) {
    bytes.as<uint8_t>()[i] = int(matrix.at(i / matrix.cols, i % matrix.cols));
  }
  return bytes;
}

}  // namespace

template <class T>
void compute(const Sums<T>& sums, const Stack& stack, pthreadpool_t pool) {
  const size_t count = stack.count();
  if (count == 1) return compute_one(sums, pool);
  Tensor copies[2];
  const auto whole_bytes = [](const MatrixView& matrix, Tensor& copy) {
    return bit_width(matrix.type) >= 8 ? matrix : (copy = unpacked(matrix)).matrix();
  };
  const MatrixView a = whole_bytes(sums.a, copies[0]), b = whole_bytes(sums.b, copies[1]);
  const size_t m = a.rows / stack.count(0), n = b.cols, k = a.cols;
  const auto some = [&](size_t begin, size_t end) {
    size_t matrix = begin;
    const auto finish = [&](const Block& done) {
      sums.finish({matrix * m + done.row, done.col, done.rows, done.cols});
    };
    Sums<T> one{.prepare = sums.prepare, .finish = std::ref(finish)};
    for (; matrix < end; ++matrix) {
      one.a = a.block(stack.source(0, matrix) * m, 0, m, k);
      one.b = b.block(stack.source(1, matrix) * k, 0, k, n);
      one.out = sums.out + matrix * m * n;
      compute_one(one, pool);
    }
  };
  // A thread that has whole matrices to itself waits for no other. The rest are shared.
  constexpr size_t kPieceWork = 1 << 20;
  const size_t work = (m + 8) * (n + 8) * (k + 8);
  const size_t shared = work > 8 * kPieceWork ? count % thread_count(pool) : 0;
  parallel_for(pool, count - shared, ceil_div(kPieceWork, work), some);
  some(count - shared, count);
}

template void compute(const Sums<double>&, const Stack&, pthreadpool_t);
template void compute(const Sums<float>&, const Stack&, pthreadpool_t);
template void compute(const Sums<uint32_t>&, const Stack&, pthreadpool_t);

}  // namespace ulpscope
