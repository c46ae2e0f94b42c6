#include "ulpscope/compare/verdict/problem.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/error.h"

namespace ulpscope {
namespace {

// Leading axes count together as rows, so (2, 3, 8) and (6, 8) are one matrix.
bool has_shape(const Tensor& tensor, const Shape& shape) {
  if (shape.size() > 2 || tensor.shape.empty()) return tensor.shape == shape;
  const MatrixView matrix = tensor.matrix();
  return matrix.cols == shape.back() && matrix.rows == (shape.size() == 2 ? shape[0] : 1);
}

}  // namespace

Product as_product(const Operands& operands) {
  const auto& [first, second, third, output] = operands.tensors;
  const MatrixView addend = third.empty() ? MatrixView{} : third.matrix();
  const Operation& kind = operation(operands.op);
  const MatrixView b = kind.transposes_b ? second.matrix().transposed() : second.matrix();
  if (kind.has_bias) return fully_connected(first.matrix(), b.transposed(), addend);
  return {first.matrix(), b, addend, operands.alpha, operands.beta};
}

Sizes sizes_of(const Operands& operands) {
  const Op op = operands.op;
  const Names names = operand_names(op);
  const auto& tensors = operands.tensors;
  const auto describe = [&](size_t i) {
    return fmt::format("{} has shape ({})", names[i], fmt::join(tensors[i].shape, ", "));
  };
  for (size_t i = 0; i < names.size(); ++i) {
    const bool needed =
        i < (op == Op::expand ? 1 : 2) || (operation(op).has_scalars && operands.beta != 0);
    if (tensors[i].empty()) {
      if (needed) throw Error(fmt::format("{} needs the operand {}", name(op), names[i]));
    } else if (tensors[i].type == Type::f64) {
      throw Error(
          fmt::format("{} is float64; give it as the kernel read it (float32, say), since "
                      "a reference that sums in fp64 cannot judge fp64 arithmetic",
                      names[i]));
    } else if (tensors[i].count() == 0) {
      throw Error(describe(i) + ", which is empty");
    }
  }
  Sizes sizes = make_sizes({});
  if (op == Op::expand) {
    if (tensors[0].shape.size() != 4) throw Error(describe(0) + ", but must be (n, c, h, w)");
    std::ranges::copy(operands.times, std::ranges::copy(tensors[0].shape, sizes.begin()).out);
    return sizes;
  }
  if (tensors[0].shape.empty()) throw Error(describe(0) + ", but must be a matrix");
  if (tensors[1].shape.size() != 2) throw Error(describe(1) + ", but must be a matrix");
  const MatrixView a = tensors[0].matrix();
  sizes[0] = a.rows;
  sizes[1] = tensors[1].shape[operation(op).transposes_b ? 0 : 1];
  sizes[2] = a.cols;
  if (tensors[1].shape != operand_shape(op, sizes, 1)) {
    const bool transposes = operation(op).transposes_b;
    const char* const hint = transposes ? "; as it is, it would fit as gemm's b"
                                        : "; as it is, it would fit as fully_connected's weights";
    throw Error(fmt::format("{}, but must have {} {}, since {}{}", describe(1), a.cols,
                            transposes ? "columns" : "rows", describe(0),
                            sizes[1] == sizes[2] ? hint : ""));
  }
  if (const Shape wanted = operand_shape(op, sizes, 2);
      !tensors[2].empty() && !has_shape(tensors[2], wanted)) {
    throw Error(fmt::format("{}, but must be ({}), since {} and {}", describe(2),
                            fmt::join(wanted, ", "), describe(0), describe(1)));
  }
  return sizes;
}

void require_output_fits(const Operands& operands, const Tensor& got) {
  const Shape shape = operand_shape(operands.op, sizes_of(operands), output_operand(operands.op));
  const Type input = operands.tensors[0].type;
  if (!has_shape(got, shape)) {
    throw Error(fmt::format("the output has shape ({}), but the inputs give ({})",
                            fmt::join(got.shape, ", "), fmt::join(shape, ", ")));
  }
  if (got.type == Type::f64) {
    throw Error("the output is float64; give it as the kernel stored it (float32, say)");
  }
  if (operands.op == Op::expand ? got.type != input : is_integer(got.type) != is_integer(input)) {
    throw Error(
        fmt::format("the output is {}, which {} inputs cannot give", name(got.type), name(input)));
  }
}

Tensor reference_result(const Operands& operands, pthreadpool_t pool, Flush flush) {
  sizes_of(operands);
  if (operands.op == Op::expand) {
    return expand(operands.tensors[0], operands.times, operands.mode, pool);
  }
  return multiply(as_product(operands), pool, flush);
}

Problem solve(Operands operands, pthreadpool_t pool) {
  Tensor expected = reference_result(operands, pool);
  Problem problem{std::move(operands), std::move(expected)};
  if (problem.rounds()) {
    const Product product = as_product(problem.operands);
    problem.magnitudes = magnitudes(product.a, product.b, pool);
  }
  return problem;
}

}  // namespace ulpscope
