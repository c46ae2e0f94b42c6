// Loops that fold each column of a matrix into a few numbers. They use each element once, so they
// take it straight from memory without packing it.
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/reference/simd_columns.cc"
#include <hwy/foreach_target.h>

#include <cmath>

#include "ulpscope/reference/simd_transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {
namespace {

// Takes kLanes columns into their dot products with one row.
struct Dots {
  struct Job {
    const double* a;
    double* sums;
  };
  const double* a;
  Vector<double> sums[kParts<double>];

  HWY_INLINE Dots() {}

  HWY_INLINE void start(const Job& job, size_t col, size_t cols) {
    double padded[kLanes] = {};
    std::copy_n(job.sums + col, cols, padded);
    for (size_t i = 0; i < kParts<double>; ++i) {
      sums[i] = hn::LoadU(kDoubles, padded + i * kLanesOf<double>);
    }
    a = job.a;
  }

  HWY_INLINE void take(Bits row) {
    const auto factor = hn::Set(kDoubles, *a++);
    const Values<double> b = values_of<double>(row);
    for (size_t i = 0; i < kParts<double>; ++i) sums[i] = hn::MulAdd(factor, b[i], sums[i]);
  }

  HWY_INLINE void finish(const Job& job, size_t col, size_t cols) const {
    double padded[kLanes];
    store_parts(sums, padded);
    std::copy_n(padded, cols, job.sums + col);
  }
};

// Takes kLanes columns into their lines. Magnitudes are ordered as their bits are, and `min` and
// `quantum` hold those bits less one, which makes zero the largest.
struct Description {
  using Job = Line*;
  Bits max_of_all, max, min, quantum;
  Vector<double> sums[kParts<double>];

  HWY_INLINE Description() {}

  HWY_INLINE void start(Job, size_t, size_t) {
    max_of_all = max = splat(0);
    min = quantum = splat(~0U);
    for (auto& sum : sums) sum = hn::Zero(kDoubles);
  }

  HWY_INLINE void take(Bits row) {
    const auto magnitude = finite_magnitude<float>(hn::BitCast(kFloats, row));
    const Bits bits = hn::BitCast(kBits, magnitude), below = bits - splat(1);
    // Without its last set bit, a number drops by its quantum. A power of two is its own.
    const auto power_of_two = (bits & splat(0x7FFFFF)) == splat(0);
    const auto rest = hn::BitCast(kFloats, hn::IfThenZeroElse(power_of_two, bits & below));
    quantum = hn::Min(quantum, hn::BitCast(kBits, magnitude - rest) - splat(1));
    min = hn::Min(min, below);
    max = hn::Max(max, bits);
    max_of_all = hn::Max(max_of_all, hn::BitCast(kBits, hn::Abs(hn::BitCast(kFloats, row))));
    const Values<double> wide = values_of<double>(bits);
    for (size_t i = 0; i < kParts<double>; ++i) sums[i] = sums[i] + wide[i];
  }

  HWY_NOINLINE void finish(Job lines, size_t col, size_t cols) const {
    double found[5][kLanes];
    store_parts(sums, found[0]);
    store(max, found[1]);
    store(min + splat(1), found[2]);
    store(quantum + splat(1), found[3]);
    store(max_of_all, found[4]);
    for (size_t i = 0; i < cols; ++i) {
      Line& line = lines[col + i];
      line = found[0][i] == 0 ? Line() : Line{found[0][i], found[1][i], found[2][i], found[3][i]};
      line.finite = std::isfinite(found[4][i]);
    }
  }
};

// Gives each group of kLanes columns to a Fold, row by row.
template <class Fold>
struct Scanner {
  static constexpr size_t kGroups = 128;
  const MatrixView& from;
  const Block& block;
  typename Fold::Job job;

  // Reads a few rows at a time, and prefetches later ones.
  template <Type kType>
  HWY_NOINLINE void by_rows(const Block& part, Fold* folds) const {
    constexpr size_t kRows = 8;
    const MatrixView in = from;
    const size_t whole = in.col_stride == 1 ? part.cols / kLanes * kLanes : 0;
    for (size_t row = 0; row < part.rows; row += kRows) {
      const size_t rows = std::min(kRows, part.rows - row);
      for (size_t col = 0; col < part.cols; col += kLanes) {
        Fold fold = folds[col / kLanes];
        size_t at = in.index(part.row + row, part.col + col);
#pragma GCC unroll 1
        for (size_t i = 0; i < rows && col < whole; ++i, at += in.row_stride) {
          prefetch<kType>(in.data, at + 2 * kRows * in.row_stride);
          fold.take(load<kType>(in.data, at));
        }
#pragma GCC unroll 1
        for (size_t i = 0; i < rows && col >= whole; ++i, at += in.row_stride) {
          fold.take(gather<kType>(in.data, at, in.col_stride, std::min(kLanes, part.cols - col)));
        }
        folds[col / kLanes] = fold;
      }
    }
  }

  template <Type kType>
  HWY_NOINLINE void run() const {
    const bool columns = has_contiguous_columns(from);
    const size_t width = columns ? kLanes : kGroups * kLanes;
    Fold folds[kGroups];
    for (size_t left = 0; left < block.cols; left += width) {
      const Block part{block.row, block.col + left, block.rows, std::min(width, block.cols - left)};
      for (size_t col = 0; col < part.cols; col += kLanes) {
        folds[col / kLanes].start(job, left + col, std::min(kLanes, part.cols - col));
      }
      if (columns) {
        folds[0] = scan_columns<kType>(from, part, stream_distance(kType), folds[0]);
      } else {
        by_rows<kType>(part, folds);
      }
      for (size_t col = 0; col < part.cols; col += kLanes) {
        folds[col / kLanes].finish(job, left + col, std::min(kLanes, part.cols - col));
      }
    }
  }
};

void scan_dots(const double* a, const MatrixView& b, const Block& block, double* sums) {
  with_float_type(b.type, Scanner<Dots>{b, block, {a, sums}});
}

void scan_lines(const MatrixView& matrix, const Block& block, Line* lines) {
  with_float_type(matrix.type, Scanner<Description>{matrix, block, lines});
}

}  // namespace
}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope::simd {

HWY_EXPORT(scan_dots);
void multiply_row(const double* a, const MatrixView& b, const Block& block, double* sums) {
  HWY_DYNAMIC_DISPATCH(scan_dots)(a, b, block, sums);
}

HWY_EXPORT(scan_lines);
void describe_columns(const MatrixView& matrix, const Block& block, Line* lines) {
  HWY_DYNAMIC_DISPATCH(scan_lines)(matrix, block, lines);
}

}  // namespace ulpscope::simd
#endif
