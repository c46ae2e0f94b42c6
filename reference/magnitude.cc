#include "ulpscope/reference/magnitude.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/engine.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/numbers.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/quantised.h"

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

// Its rows are lines of one quantised tensor, from number `first` on.
void describe_quantised(const MatrixView& rows, size_t first, Line* lines) {
  const Quantised& source = *rows.window.source;
  const size_t groups = source.groups(), k = source.k;
  const bool has_float_codes = is_float(source.form.codes);
  for (size_t row = 0; row < rows.rows; ++row) {
    Line& line = lines[row];
    for (size_t t = 0; t < k; t += kRun) {
      double run[kRun], max = 0, specials = 0;
      const size_t count = std::min(kRun, k - t);
      rows.read_run(row, t, {run, count});
#pragma omp simd reduction(+ : specials) reduction(max : max)
      for (size_t i = 0; i < count; ++i) {
        specials += run[i] < INFINITY ? 0 : 1;
        run[i] = run[i] < INFINITY ? run[i] : 0;
        max = run[i] > max ? run[i] : max;
      }
      line.sum += std::reduce(run, run + count);
      line.max = std::max(line.max, max);
      line.finite &= specials == 0;
      for (size_t i = 0; i < count && has_float_codes; ++i) {
        line.quantum = std::min(line.quantum, quantum(run[i]));
      }
    }
    const size_t step = source.form.unit() > 1 ? source.form.block()->groups() : 1;
    for (size_t group = 0; group < groups; group += step) {
      const auto [scale, zero, minimum] = source.stored_scales(first + row, group);
      for (const double part : {scale, minimum, scale * zero}) {
        if (part == 0 || !std::isfinite(part)) continue;
        line.min = std::min(line.min, std::abs(part));
        line.quantum = std::min(line.quantum, quantum(std::abs(part)));
      }
    }
  }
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
      const size_t top = begin / cols * rows, left = begin % cols;
      stacked.window ? describe_quantised(stacked.block(top, left, rows, width).transposed(), begin,
                                          &lines[begin])
                     : simd::describe_columns(stacked, {top, left, rows, width}, &lines[begin]);
    }
  });
  const auto factor = safety_factor<double>(rows);
  for (Line& line : lines) line.sum *= factor;
  return lines;
}

Line extremes(const std::vector<Line>& lines, const MatrixView& matrix) {
  Line all;
  for (const Line& line : lines) {
    all.min = std::min(all.min, matrix.window ? line.quantum : line.min);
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

Magnitudes magnitudes(const MatrixView& left, const MatrixView& right, pthreadpool_t pool,
                      const Stack& stack) {
  const StandardFloats standard;
  const MatrixView a = left.read_as(Reading::magnitude), b = right.read_as(Reading::magnitude);
  Magnitudes result{describe_columns(a.transposed(), 1, pool),
                    describe_columns(b, stack.count(1), pool)};
  result.sums = floats_suffice(extremes(result.rows, a), extremes(result.cols, b), a.cols)
                    ? sum_magnitudes<float>(a, b, stack, Type::f32, pool)
                    : sum_magnitudes<double>(a, b, stack, Type::f64, pool);
  return result;
}

}  // namespace ulpscope
