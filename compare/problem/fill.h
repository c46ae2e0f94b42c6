// Filling a tensor on all threads, for an operation's data.
#pragma once

#include <algorithm>
#include <functional>

#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// Calls body(row, col, index, count) for runs that cover the tensor, none crossing a row's end.
inline void for_each_run(const Tensor& tensor, pthreadpool_t pool,
                         const std::function<void(uint32_t, uint32_t, size_t, size_t)>& body) {
  const size_t cols = tensor.shape.back();
  // A piece is whole cells, so threads never share one.
  parallel_for(pool, tensor.count(), 1 << 16, [&](size_t index, size_t end) {
    while (index < end) {
      const size_t count = std::min({kRun, end - index, cols - index % cols});
      body(index / cols, index % cols, index, count);
      index += count;
    }
  });
}

inline void store_run(const Tensor& tensor, size_t first, std::span<const uint32_t> bits) {
  const size_t width = bit_width(tensor.type);
  if (width >= 8) {
    return with_word(tensor.type,
                     [&]<class W>(W) { std::ranges::copy(bits, &tensor.as<W>()[first]); });
  }
  for (size_t i = 0; i < bits.size(); ++i) {
    store_bits(tensor.data(), tensor.type, first + i, bits[i]);
  }
}

template <class Bits>
void fill_bits(const Tensor& tensor, pthreadpool_t pool, Bits bits_at) {
  const uint32_t mask = ~0U >> (32 - bit_width(tensor.type));
  for_each_run(tensor, pool, [&](uint32_t row, uint32_t col, size_t index, size_t count) {
    uint32_t bits[kRun];
    for (uint32_t i = 0; i < count; ++i) bits[i] = bits_at(row, col + i, index + i) & mask;
    store_run(tensor, index, {bits, count});
  });
}

}  // namespace ulpscope
