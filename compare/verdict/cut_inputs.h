// Recognising inputs that were cut to fewer bits by the shape of the error, not its
// size. On a long sum of one sign, cutting can add no more error than summing in order does.
#pragma once

#include <pthreadpool.h>

#include <span>

#include "ulpscope/compare/verdict/arithmetic.h"
#include "ulpscope/reference/product.h"

namespace ulpscope {

struct SampledOutput {
  size_t row, col;
  double got, expected, scale;
  double excess = 0;      // As `excess` gives it.
  double absolute = 0;    // The allowance that was taken off for it.
  double tolerance = -1;  // Of a wrong output: how near a prediction must come to explain it.
};

// How many outputs to give it. It needs over a hundred to find anything.
constexpr size_t kCutSample = 512;

struct CutInputs {
  int bits = 0;
  // Whether the cut has the errors' size too. Truncation shrinks every output, and so has the shape
  // of any fault that loses part of the result.
  bool explains = false;
};

// The cut that predicts each output to its tolerance, or else the one whose prediction the errors
// follow, if no legal form's do. Otherwise no bits.
CutInputs detect_cut_inputs(const Product& product, const Arithmetic& arithmetic,
                            std::span<const SampledOutput> outputs, pthreadpool_t pool);

// Whether the errors follow what rounding each product to half predicts.
bool follows_half_products(const Product& product, std::span<const SampledOutput> outputs,
                           pthreadpool_t pool);

}  // namespace ulpscope
