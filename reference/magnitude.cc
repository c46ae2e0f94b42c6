#include "ulpscope/reference/magnitude.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/engine.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// Fewer do not repay waking a thread.
constexpr size_t kElementsPerThread = size_t{1} << 19;

// A sum of `terms` exact, nonnegative terms in T is within a factor (1 + u)^terms of the true sum,
// either way. This factor covers that and two more roundings: its own, and that of applying it.
template <class T>
T safety_factor(size_t terms) {
  const double roundings = (terms + 3.0) * std::numeric_limits<T>::epsilon() / 2;
  return 1 / (1 - roundings);
}

// Of each of `count` matrices that lie one below another.
std::vector<Line> describe_columns(const MatrixView& stacked, size_t count, pthreadpool_t pool) {
  const size_t rows = stacked.rows / count, cols = stacked.cols;
  const size_t share =
      std::max(ceil_div(count * cols, thread_count(pool)), kElementsPerThread / (rows + 1));
  std::vector<Line> lines(count * cols);
  parallel_for(pool, lines.size(), round_up(share, simd::kMaxLanes), [&](size_t begin, size_t end) {
    for (size_t width = 0; begin < end; begin += width) {
      width = std::min(end - begin, cols - begin % cols);
      simd::describe_columns(stacked, {begin / cols * rows, begin % cols, rows, width},
                             &lines[begin]);
    }
  });
  const auto factor = safety_factor<double>(rows);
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
Tensor sum_magnitudes(const MatrixView& a, const MatrixView& b, const Stack& stack, Type type,
                      pthreadpool_t pool) {
  Tensor sums = make_tensor(type, {a.rows / stack.count(0) * stack.count(), b.cols});
  T* const out = sums.as<T>().data();
  const auto finish = [out, n = b.cols,
                       factor = safety_factor<T>(a.cols)](const simd::Block& block) {
    for (size_t row = block.row; row < block.row + block.rows; ++row) {
      for (T& sum : std::span(out + row * n + block.col, block.cols)) sum *= factor;
    }
  };
  compute<T>({a, b, out, &simd::take_magnitudes, std::ref(finish)}, stack, pool);
  return sums;
}

}  // namespace

Magnitudes magnitudes(const MatrixView& a, const MatrixView& b, pthreadpool_t pool,
                      const Stack& stack) {
  const StandardFloats standard;
  Magnitudes result{describe_columns(a.transposed(), 1, pool),
                    describe_columns(b, stack.count(1), pool)};
  result.sums = floats_suffice(extremes(result.rows), extremes(result.cols), a.cols)
                    ? sum_magnitudes<float>(a, b, stack, Type::f32, pool)
                    : sum_magnitudes<double>(a, b, stack, Type::f64, pool);
  return result;
}

}  // namespace ulpscope
