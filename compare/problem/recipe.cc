#include "ulpscope/compare/problem/recipe.h"

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {

Operands generate(const Recipe& recipe, pthreadpool_t pool) {
  if (recipe.data == Data::given) throw Error("data=given needs the operands' files, such as --a");
  Operands operands{
      .op = recipe.op, .alpha = recipe.alpha, .beta = recipe.beta, .mode = recipe.mode};
  std::copy_n(recipe.sizes.begin() + 4, 4, operands.times.begin());
  for (size_t i = 0; i < recipe.op->operands.size(); ++i) {
    if (i == output_operand(recipe.op) ? recipe.beta == 0
                                       : recipe.op->bias == i && !recipe.has_bias) {
      continue;
    }
    operands.tensors[i] = make_tensor(recipe.types[i], operand_shape(recipe.op, recipe.sizes, i));
    recipe.op->behaviour->fill(recipe, i, operands.tensors[i], pool);
  }
  return operands;
}

double problem_bytes(const Recipe& recipe) {
  double bytes = 0;
  for (size_t i = 0; i < recipe.op->operands.size(); ++i) {
    // A sum is held in f64, with its magnitude. Each of its rows and columns is described.
    const bool is_sum = i == output_operand(recipe.op) && !recipe.op->copies;
    double elements = 1;
    for (const size_t size : operand_shape(recipe.op, recipe.sizes, i)) {
      elements *= double(size);
      bytes += is_sum ? 64 * double(size) : 0;
    }
    bytes += elements * (is_sum ? 16 : 4);
  }
  return bytes;
}

}  // namespace ulpscope
