// How large a product's terms are: what an error bound needs to know about the operands.
#pragma once

#include <pthreadpool.h>

#include <limits>
#include <vector>

#include "ulpscope/reference/stack.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// Describes the finite, nonzero elements of a row of A or a column of B. A quantised value counts
// as its two parts' magnitudes added, here and in the sums, and `min` is then of its stored scales.
struct Line {
  double sum = 0;  // Of magnitudes, rounded up by at most 1%.
  double max = 0;
  double min = std::numeric_limits<double>::infinity();
  // The largest power of two that divides them all.
  double quantum = std::numeric_limits<double>::infinity();
  bool finite = true;  // False if the line also holds an infinity or a NaN.

  bool operator==(const Line&) const = default;
};

struct Magnitudes {
  std::vector<Line> rows, cols;  // Of one matrix after another.
  // Row-major f32 or f64: the sum of |a * b| over each output's finite terms, rounded up by at most
  // 1%, and the same on every machine. It is zero only where every term is.
  Tensor sums;
};

// `a` and `b` are floating-point factors of a valid product.
Magnitudes magnitudes(const MatrixView& a, const MatrixView& b, pthreadpool_t pool,
                      const Stack& stack = {});

}  // namespace ulpscope
