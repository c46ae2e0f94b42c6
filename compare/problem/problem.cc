#include "ulpscope/compare/problem/problem.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {

bool has_shape(const Tensor& tensor, const Shape& shape) {
  if (shape.size() > 2 || tensor.shape.empty()) {
    Shape own = tensor.shape, wanted = shape;
    std::erase(own, 1);
    std::erase(wanted, 1);
    return own == wanted;
  }
  const MatrixView matrix = tensor.matrix();
  return matrix.cols == shape.back() && matrix.rows == (shape.size() == 2 ? shape[0] : 1);
}

std::string describe_shape(const Operands& operands, size_t operand) {
  return fmt::format("{} has shape ({})", operands.op->operands[operand],
                     fmt::join(operands.tensors[operand].shape, ", "));
}

Operands oriented(Operands operands) {
  if (operands.op->copies) return operands;
  operands.tensors[1] = along_k(operands.tensors[1], has_k_last(operands.op, 1));
  return operands;
}

Product as_product(const Operands& operands) { return operands.op->behaviour->product(operands); }

Sizes sizes_of(const Operands& operands) {
  const Op op = operands.op;
  const Names names = op->operands;
  const auto& tensors = operands.tensors;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool needed = i < needed_inputs(op) || (i == output_operand(op) && operands.beta != 0);
    if (tensors[i].empty()) {
      if (needed) throw Error(fmt::format("{} needs the operand {}", name(op), names[i]));
    } else if (tensors[i].type == Type::f64) {
      throw Error(
          fmt::format("{} is float64; give it as the kernel read it (float32, say), since "
                      "a reference that sums in fp64 cannot judge fp64 arithmetic",
                      names[i]));
    } else if (tensors[i].quantised && (op->copies || i >= needed_inputs(op))) {
      throw Error(fmt::format("{} is quantised, which only a product's factors can be", names[i]));
    } else if (tensors[i].quantised && tensors[i].quantised->is_k_last != has_k_last(op, i)) {
      throw Error(fmt::format("the groups of {} do not run along k", names[i]));
    } else if (tensors[i].count() == 0) {
      throw Error(describe_shape(operands, i) + ", which is empty");
    }
  }
  return op->behaviour->sizes(operands);
}

Shape output_shape(const Operands& operands) {
  const Op op = operands.op;
  const Sizes sizes = sizes_of(operands);
  Shape shape = op->is_stacked ? as_product(operands).stack.shape() : Shape();
  std::ranges::copy(operand_shape(op, sizes, output_operand(op)), std::back_inserter(shape));
  return shape;
}

void require_output_fits(const Operands& operands, const Tensor& got) {
  const Shape shape = output_shape(operands);
  const Type input = operands.tensors[0].type;
  if (!has_shape(got, shape)) {
    throw Error(fmt::format("the output has shape ({}), but the inputs give ({})",
                            fmt::join(got.shape, ", "), fmt::join(shape, ", ")));
  }
  if (got.quantised) throw Error("the output is quantised, which only a product's factors can be");
  if (got.type == Type::f64) {
    throw Error("the output is float64; give it as the kernel stored it (float32, say)");
  }
  if (operands.op->copies ? got.type != input : is_integer(got.type) != is_integer(input)) {
    throw Error(
        fmt::format("the output is {}, which {} inputs cannot give", name(got.type), name(input)));
  }
}

Tensor reference_result(const Operands& operands, pthreadpool_t pool, Flush flush) {
  sizes_of(operands);
  return operands.op->behaviour->reference(operands, pool, flush);
}

Problem solve(Operands operands, pthreadpool_t pool) {
  // The bound is of the sums, so the activation is applied apart.
  const Activation activation = std::exchange(operands.activation, {});
  const Tensor sums = reference_result(operands, pool);
  require_activation(activation, is_integer(sums.type));
  operands.activation = activation;
  Problem problem{std::move(operands), activation ? activated(sums, activation, pool) : sums, sums};
  if (problem.rounds()) {
    const Product product = as_product(problem.operands);
    problem.magnitudes = magnitudes(product.a, product.b, pool, product.stack);
  }
  return problem;
}

}  // namespace ulpscope
