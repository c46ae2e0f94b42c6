// Judging a result from C++, with no OpenCL driver. Arrays are Eigen matrices or Tensors;
// `to_tensor` makes one of a span. Shapes or types that do not fit throw an Error.
#pragma once

#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/verdict/verdict.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/reference/adapt.h"

namespace ulpscope {

struct CheckOptions {
  Claim claim = {};  // Integer operands need none.
  float alpha = 1, beta = 0;
  Tensor c = {};                 // What beta scales.
  bool flush = false;            // Subnormals may count as zero.
  pthreadpool_t pool = nullptr;  // Null runs on the calling thread.
  Tensor bias = {};              // Of a product: n values, or a column of m.
  Activation activation = {};
  // Also tries the other arithmetics that are usual for the operands' types, as `ulpscope compare`
  // does when it is given no claim. The verdict's `claim` is the strictest that fits.
  bool usual_claims = false;
  // A pass leaves out `detectable` and the bits, which take most of the time on small arrays.
  bool brief = false;
};

// The verdict, with every figure that `verdict_text` shows.
Verdict check(const Operands& operands, const Tensor& got, const CheckOptions& options);

// Is `got` alpha * a * b + beta * c?
template <class A, class B, class Got>
Verdict check_product(const A& a, const B& b, const Got& got, const CheckOptions& options = {}) {
  return check({.op = operation("gemm"),
                .tensors = {borrow(a), borrow(b), options.bias, options.c},
                .alpha = options.alpha,
                .beta = options.beta,
                .activation = options.activation},
               borrow(got), options);
}

// Is `got` input * transpose(weights) + bias? For no bias, give Tensor().
template <class Input, class Weights, class Bias, class Got>
Verdict check_fully_connected(const Input& input, const Weights& weights, const Bias& bias,
                              const Got& got, const CheckOptions& options = {}) {
  Tensor row = borrow(bias);
  if (row.shape.size() == 2 && row.shape[1] == 1) {
    row = {row.type, {row.count()}, false, row.storage};
  }
  return check({.op = operation("fully_connected"),
                .tensors = {borrow(input), borrow(weights), row},
                .activation = options.activation},
               borrow(got), options);
}

inline Verdict check_expand(const Tensor& input, const Times& times, ExpandMode mode,
                            const Tensor& got, const CheckOptions& options = {}) {
  return check({.op = operation("expand"),
                .tensors = {input},
                .alpha = 1,
                .beta = 0,
                .times = times,
                .mode = size_t(mode)},
               got, options);
}

}  // namespace ulpscope
