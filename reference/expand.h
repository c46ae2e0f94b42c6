// The reference for expand.
#pragma once

#include <pthreadpool.h>

#include <array>

#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// [a, b] expanded twice is a, b, a, b under `tile` and a, a, b, b under `repeat`.
enum class ExpandMode { tile, repeat };

using Times = std::array<size_t, 4>;

// Enlarges an NCHW tensor of any type by whole factors, bit for bit. Throws an Error for another
// rank, a factor of zero, or a result too large for memory.
Tensor expand(const Tensor& input, const Times& times, ExpandMode mode, pthreadpool_t pool);

}  // namespace ulpscope
