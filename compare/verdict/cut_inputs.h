// Recognising inputs that were cut to TF32, half or bfloat16 by the shape of the error, not its
// size. On a long sum of one sign, cutting can add no more error than summing in order does.
#pragma once

#include <pthreadpool.h>

#include <span>

#include "ulpscope/base/claim.h"
#include "ulpscope/reference/product.h"

namespace ulpscope {

struct SampledOutput {
  size_t row, col;
  double got, expected, scale;
  double excess;  // As `excess` gives it.
};

// How many outputs to give it. It needs over a hundred to find anything.
constexpr size_t kCutSample = 512;

struct CutInputs {
  int bits = 0;
  // Whether the cut has the errors' size too. Truncation shrinks every output, and so has the shape
  // of any fault that loses part of the result.
  bool explains = false;
};

// The cut whose prediction the errors follow, if no legal form's do. Otherwise no bits.
CutInputs detect_cut_inputs(const Product& product, const Claim& claim,
                            std::span<const SampledOutput> outputs, pthreadpool_t pool);

}  // namespace ulpscope
