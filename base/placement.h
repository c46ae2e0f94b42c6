// Where one case's operands lie in their buffers and images.
#pragma once

#include <cstddef>
#include <vector>

#include "ulpscope/base/contract.h"

namespace ulpscope {

constexpr size_t kTexelLanes = 4;

// Where an operand's elements lie in its buffer or image. A tensor is a matrix of n*c*h rows.
struct Placement {
  size_t rows = 0, cols = 0;
  size_t count = 0;  // Elements in the memory, gaps included.
  size_t width = 0, height = 0;

  // Element (row, col) is number first + row * row_stride + col * col_stride, unless `row_starts`
  // gives where each row starts, or `positions` where each element is.
  size_t first = 0, row_stride = 0, col_stride = 0;
  std::vector<size_t> row_starts, positions;
  // All that is of the first matrix. A stack has so many, so far apart.
  std::array<size_t, kStackAxes> stack = {1, 1}, stack_strides = {};

  [[nodiscard]] size_t matrices() const { return stack[0] * stack[1]; }
  [[nodiscard]] size_t shift(size_t matrix) const {
    return matrix / stack[1] * stack_strides[0] + matrix % stack[1] * stack_strides[1];
  }
  [[nodiscard]] bool is_strided() const { return row_starts.empty() && positions.empty(); }
  [[nodiscard]] size_t position(size_t row, size_t col) const {
    if (!positions.empty()) return positions[row * cols + col];
    return (row_starts.empty() ? first + row * row_stride : row_starts[row]) + col * col_stride;
  }
};

// The leading dimension of an operand with no gaps.
int64_t packed_stride(const Contract& contract, const Sizes& sizes, size_t operand);

// A placement but for its tables, which take time to fill.
Placement outline(const Contract& contract, const Variables& variables, size_t operand);

// The same for what any buffer really holds. Blocks are rows of bytes.
Placement stored_outline(const Contract& contract, const Variables& variables, size_t buffer);

// Whether two matrices of a stack might share an element.
bool overlaps(const Contract& contract, const Variables& variables, size_t operand);

// A stored outline with its tables. Throws an Error if a blocked layout leaves its buffer or uses a
// position twice.
Placement place(const Contract& contract, const Variables& variables, size_t buffer);

}  // namespace ulpscope
