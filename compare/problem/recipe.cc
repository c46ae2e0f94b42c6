#include "ulpscope/compare/problem/recipe.h"

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {

Shape tensor_shape(const Recipe& recipe, size_t operand) {
  const Op op = recipe.op;
  if (recipe.bias_by_row && op->bias == operand) return {size_t(recipe.sizes[0]), 1};
  Shape shape = operand_shape(op, recipe.sizes, operand);
  const StackSizes stack = stack_sizes(op, recipe.sizes);
  if (!is_stacked(op, operand) || stack == StackSizes{1, 1}) return shape;
  for (size_t axis = kStackAxes; axis-- > 0;) {
    const int64_t repeat = operand < recipe.repeats.size() ? recipe.repeats[operand][axis] : 1;
    shape.insert(shape.begin(), stack[axis] / repeat);
  }
  return shape;
}

Operands generate(const Recipe& recipe, pthreadpool_t pool) {
  if (recipe.data == Data::given) throw Error("data=given needs the operands' files, such as --a");
  Operands operands{.op = recipe.op,
                    .alpha = recipe.alpha,
                    .beta = recipe.beta,
                    .mode = recipe.mode,
                    .activation = recipe.activation,
                    .least_stack = stack_sizes(recipe.op, recipe.sizes)};
  std::copy_n(recipe.sizes.begin() + 4, 4, operands.times.begin());
  for (size_t i = 0; i < recipe.op->operands.size(); ++i) {
    if (i == output_operand(recipe.op) ? recipe.beta == 0
                                       : recipe.op->bias == i && !recipe.has_bias) {
      continue;
    }
    operands.tensors[i] = recipe.op->behaviour->input(recipe, i, pool);
  }
  return operands;
}

double problem_bytes(const Recipe& recipe) {
  double bytes = 0;
  for (size_t i = 0; i < recipe.op->operands.size(); ++i) {
    // A sum is held in f64, with its magnitude. Each of its rows and columns is described.
    const bool is_sum = i == output_operand(recipe.op) && !recipe.op->copies;
    double elements = 1;
    const Shape shape = tensor_shape(recipe, i);
    for (const size_t size : shape) elements *= double(size);
    bytes += elements * (!is_sum ? 4
                                 : (recipe.activation ? 24 : 16) + 64.0 / double(shape.back()) +
                                       64.0 / double(shape.rbegin()[1]));
  }
  return bytes;
}

}  // namespace ulpscope
