// How the engine cuts up a product, for threads and for caches. No choice here changes a result.
#pragma once

#include <cstddef>

#include "ulpscope/reference/tensor.h"

namespace ulpscope {

struct Blocking {
  bool threaded = false;
  // The result is cut into parts of this size. A thread adds `turn` terms to a part at a time.
  size_t rows = 0, cols = 0, turn = 0;
  // A is packed `depth` terms at a time, and B in blocks of `step` terms by `width` columns.
  // Each of turn, depth and step is a multiple of the next.
  size_t depth = 0, step = 0, width = 0;
  size_t tile_cols = 0;
  // From an element that is being packed to one that is needed soon.
  size_t a_ahead = 0, b_ahead = 0;
};

// For a product with no empty axis, summed in elements of `bytes` bytes.
Blocking choose_blocking(const MatrixView& a, const MatrixView& b, size_t bytes, size_t threads);

}  // namespace ulpscope
