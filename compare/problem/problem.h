// An operation's inputs, and the reference's answer to them.
#pragma once

#include <array>

#include "ulpscope/base/operation.h"
#include "ulpscope/reference/expand.h"
#include "ulpscope/reference/magnitude.h"
#include "ulpscope/reference/product.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {

struct Operands {
  Op op = nullptr;
  // In the order of the operation's. The output's place is empty, but for the C that beta scales.
  std::array<Tensor, kMaxOperands> tensors;
  float alpha = 1, beta = 0;
  Times times = {1, 1, 1, 1};
  size_t mode = 0;  // Among the operation's.
  Activation activation = {};
  // The output's last leading axes are at least this long, even if both factors repeat along them.
  StackSizes least_stack = {1, 1};

  // Whether the result is a sum of floating-point terms.
  [[nodiscard]] bool rounds() const { return !op->copies && !is_integer(tensors[0].type); }
};

// Blocks are given with a row for each output, which for gemm's b is its transpose. This turns
// them.
Operands oriented(Operands operands);

// For an operation that does not just copy.
Product as_product(const Operands& operands);

// Throws an Error that names the operands if their ranks, shapes or types do not fit together.
Sizes sizes_of(const Operands& operands);

// Such as "a has shape (2, 3)".
std::string describe_shape(const Operands& operands, size_t operand);

// Where `shape` is a matrix's, leading axes count together as rows: (2, 3, 8) is (6, 8). Otherwise
// only axes of length 1 may differ.
bool has_shape(const Tensor& tensor, const Shape& shape);

// As NumPy would give it. Throws as `sizes_of` does.
Shape output_shape(const Operands& operands);

// Throws an Error if `got` has the wrong shape, or a type that the operands cannot give.
void require_output_fits(const Operands& operands, const Tensor& got);

// f64 for a floating-point product, and otherwise the exact result.
Tensor reference_result(const Operands& operands, pthreadpool_t pool, Flush flush = Flush::no);

// All that a verdict needs, whichever kernel or device it is about.
struct Problem {
  Operands operands;
  Tensor expected;
  Tensor sums;            // The same, before any activation.
  Magnitudes magnitudes;  // Of a floating-point product.

  [[nodiscard]] bool rounds() const { return operands.rounds(); }
};

Problem solve(Operands operands, pthreadpool_t pool);

}  // namespace ulpscope
