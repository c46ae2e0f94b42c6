#include "ulpscope/compare/verdict/garbage.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/verdict/sampler.h"

namespace ulpscope {
namespace {

// The squared error of zeros is the outputs' own square, and that of shuffled outputs twice their
// variance. A result must have half such an error at most.
constexpr double kNearer = 0.25;
// Values that agree to 10 bits are alike, and so no garbage in one another's place.
constexpr double kAlike = 0x1p-20;

bool zeros_would_pass(const Problem& problem, const Bound& bound, const Tensor& got,
                      pthreadpool_t pool) {
  // One output that the bound keeps from zero settles it, and nearly always the first is one.
  const MatrixView expected = problem.expected.matrix();
  for (size_t i = 0; i < std::min(got.count(), kRun); ++i) {
    const size_t index = scattered(i, got.count()), row = index / expected.cols,
                 col = index % expected.cols;
    if (std::abs(expected.at(row, col)) > bound.at(row, col).total &&
        bound.excuse(row, col, 0) == Excuse::none) {
      return false;
    }
  }
  const Tensor zeros = make_tensor(got.type, got.shape);
  std::ranges::fill(zeros.bytes(), std::byte{});
  const Scan scan = scan_rounded(problem, bound, zeros, std::nullopt, pool);
  const bool are_right = scan.metrics.finish().ulp.max <= 0.5;
  return !are_right && scan.wrong.empty() &&
         !judge_accuracy(problem, bound, zeros.matrix(), scan, pool);
}

bool is_near(const Scan& scan, size_t outputs) {
  const Moments& sums = scan.moments;
  // Where all terms cancel, only S says how large garbage would be.
  if (sums.value_squares == 0) return scan.scaled_squares <= kAlike * double(outputs);
  const double spread = sums.value_squares - sums.values * sums.values / sums.count;
  const double scatter = sums.error_squares - sums.errors * sums.errors / sums.count;
  return sums.error_squares <= kNearer * sums.value_squares &&
         (scatter <= kNearer * spread || spread <= kAlike * sums.value_squares);
}

}  // namespace

Doubt find_doubt(const Problem& problem, const Bound* bound, const Tensor& got, const Scan& scan,
                 pthreadpool_t pool) {
  if (bound == nullptr) return scan.excused == got.count() ? Doubt::excused : Doubt::none;
  if (scan.excused != 0 && scan.moments.value_squares == 0) return Doubt::excused;
  if (zeros_would_pass(problem, *bound, got, pool)) return Doubt::zeros_pass;
  return is_near(scan, got.count()) ? Doubt::none : Doubt::far;
}

}  // namespace ulpscope
