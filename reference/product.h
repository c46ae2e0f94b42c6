// The reference for gemm and fully_connected.
#pragma once

#include <pthreadpool.h>

#include "ulpscope/base/activation.h"
#include "ulpscope/reference/stack.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// activation(alpha * A * B + beta * C + bias). With beta = 0, C is never read and may be empty.
struct Product {
  MatrixView a, b, c;
  float alpha = 1, beta = 0;
  MatrixView bias = {};  // Empty, a row of n values, or a column of m. All matrices share it.
  Activation activation = {};
  Stack stack = {};

  // Of each matrix of the result.
  [[nodiscard]] size_t rows() const { return a.rows / stack.count(0); }
  [[nodiscard]] bool has_bias() const { return bias.data != nullptr; }
  [[nodiscard]] bool is_quantised() const { return a.window || b.window; }
  // The bias as one such matrix.
  [[nodiscard]] MatrixView spread_bias() const {
    return {bias.data,
            bias.type,
            rows(),
            b.cols,
            bias.rows == 1 ? 0 : bias.row_stride,
            bias.cols == 1 ? 0 : bias.col_stride};
  }
};

// input * transpose(weights) + bias as a Product. The bias is one row, or empty.
Product fully_connected(const MatrixView& input, const MatrixView& weights,
                        const MatrixView& bias = {});

// Throws an Error if the shapes disagree, an operand is f64, integer and floating-point operands
// are mixed, or an integer product has a fractional scalar.
void validate(const Product& product);

// Whether f32 subnormals count as zero where they are read, and where they are rounded to.
// As with x86's DAZ and FTZ flags: signs are kept; bf16 subnormals are f32 subnormals, but those of
// f16 and f16alt are not; and a result is flushed if it is still below 2^-126 once rounded to 24
// bits.
enum class Flush { no, yes };

// The row-major result, with a stack's axes first. Floating-point operands give f64: each sum
// starts at +0 and takes its terms in index order by fma, then becomes fma(alpha, sum, beta * c),
// gains the bias and is activated, with a canonical NaN. The bits are those of that plain loop on
// every instruction set and for every number of threads. Integer operands give i32, modulo 2^32.
Tensor multiply(const Product& product, pthreadpool_t pool, Flush flush = Flush::no);

// Of a result of `multiply`.
Tensor activated(const Tensor& sums, const Activation& activation, pthreadpool_t pool);

// An f64 tensor rounded to a floating-point `type`.
Tensor round_to(const Tensor& values, Type type, pthreadpool_t pool, Flush flush = Flush::no);

}  // namespace ulpscope
