// The packed, blocked matrix product under `multiply` and `magnitudes`.
#pragma once

#include <pthreadpool.h>

#include <functional>
#include <span>

#include "ulpscope/reference/simd.h"
#include "ulpscope/reference/stack.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// T is double or float for floating-point operands, and uint32_t for integer ones.
template <class T>
struct Sums {
  MatrixView a, b;
  T* out;  // Row-major.
  // If set, changes the operands' decoded elements before they are multiplied. It keeps zeros.
  void (*prepare)(std::span<T>) = nullptr;
  // Called on each block of `out` as soon as it is complete, while it is still in the cache.
  std::function<void(const simd::Block&)> finish;

  [[nodiscard]] bool is_quantised() const { return a.window || b.window; }
};

// out = a * b, for each matrix of the stack. Each sum starts at zero and takes its terms in index
// order, whatever the pool.
template <class T>
void compute(const Sums<T>& sums, const Stack& stack, pthreadpool_t pool);

}  // namespace ulpscope
