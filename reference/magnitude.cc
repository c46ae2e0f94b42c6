#include "ulpscope/reference/magnitude.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/engine.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

using simd::kMaxLanes;

// A sum of `terms` exact, nonnegative terms in T is within a factor (1 + u)^terms of the true sum,
// either way. This factor covers that and two more roundings: its own, and that of applying it.
template <class T>
T safety_factor(size_t terms) {
  const double roundings = (terms + 3.0) * std::numeric_limits<T>::epsilon() / 2;
  return 1 / (1 - roundings);
}

std::vector<Line> describe_columns(const MatrixView& matrix, pthreadpool_t pool) {
  // Blocks follow the contiguous axis, and have kRows * kPanels * kMaxLanes elements either way.
  constexpr size_t kRows = 64, kPanels = 8;
  const size_t width = (matrix.row_stride == 1 ? 1 : kPanels) * kMaxLanes;
  const size_t height = kRows * kPanels * kMaxLanes / width;
  const size_t grain = round_up(ceil_div(size_t{1} << 18, matrix.rows + 1), width);
  std::vector<Line> lines(matrix.cols);
  parallel_for(pool, matrix.cols, grain, [&](size_t begin, size_t end) {
    alignas(64) float panels[kRows * kPanels * kMaxLanes];
    for (size_t col = begin; col < end; col += width) {
      const size_t cols = std::min(width, end - col);
      for (size_t row = 0; row < matrix.rows; row += height) {
        const size_t rows = std::min(height, matrix.rows - row);
        simd::pack(matrix, {row, col, rows, cols}, {panels, kMaxLanes, rows * kMaxLanes});
        for (size_t i = 0; i < cols; i += kMaxLanes) {
          simd::describe_columns(panels + i * rows, rows,
                                 {&lines[col + i], std::min(kMaxLanes, cols - i)});
        }
      }
    }
  });
  const auto factor = safety_factor<double>(matrix.rows);
  for (Line& line : lines) line.sum *= factor;
  return lines;
}

Line extremes(const std::vector<Line>& lines) {
  Line all;
  for (const Line& line : lines) {
    all.min = std::min(all.min, line.min);
    all.max = std::max(all.max, line.max);
  }
  return all;
}

// Floats take half the time. With no underflow or overflow they overstate by at most 0.1% for the
// coarse factors, 0.4% for the roundings of 2^16 terms, and 0.4% for the safety factor.
bool floats_suffice(const Line& a, const Line& b, size_t terms) {
  constexpr double kMin = std::numeric_limits<float>::min(), kMax = 0x1p127;
  return terms <= 1 << 16 && std::min({a.min, b.min, a.min * b.min}) >= kMin &&
         std::max({a.max, b.max, a.max * b.max * terms}) <= kMax;
}

template <class T>
Tensor sum_magnitudes(const MatrixView& a, const MatrixView& b, Type type, pthreadpool_t pool) {
  Tensor sums = make_tensor(type, {a.rows, b.cols});
  T* const out = sums.as<T>().data();
  const auto finish = [out, n = b.cols,
                       factor = safety_factor<T>(a.cols)](const simd::Block& block) {
    for (size_t row = block.row; row < block.row + block.rows; ++row) {
      for (T& sum : std::span(out + row * n + block.col, block.cols)) sum *= factor;
    }
  };
  compute<T>({a, b, out, &simd::take_magnitudes, std::ref(finish)}, pool);
  return sums;
}

}  // namespace

Magnitudes magnitudes(const MatrixView& a, const MatrixView& b, pthreadpool_t pool) {
  Magnitudes result{describe_columns(a.transposed(), pool), describe_columns(b, pool)};
  result.sums = floats_suffice(extremes(result.rows), extremes(result.cols), a.cols)
                    ? sum_magnitudes<float>(a, b, Type::f32, pool)
                    : sum_magnitudes<double>(a, b, Type::f64, pool);
  return result;
}

}  // namespace ulpscope
