// The inputs of a product.
#include <algorithm>

#include "ulpscope/compare/operations/product/float_data.h"
#include "ulpscope/compare/operations/product/product.h"
#include "ulpscope/compare/operations/product/quantised_data.h"
#include "ulpscope/compare/problem/fill.h"

namespace ulpscope {
namespace {

// Whether a row of this operand's matrix runs along k.
bool runs_along_k(Op op, size_t operand) { return operand == 0 || transposes_b(op); }

void fill_floats(const Recipe& recipe, size_t operand, const Tensor& tensor, pthreadpool_t pool) {
  const FloatData data(recipe);
  const bool along_k = runs_along_k(recipe.op, operand);
  for_each_run(tensor, pool,
               [&](uint32_t tensor_row, uint32_t tensor_col, size_t index, size_t count) {
                 const auto [row, col] =
                     position_of(tensor, along_k || operand >= 2, tensor_row, tensor_col);
                 float values[kRun];
                 if (operand < 2) {
                   data.fill_factor({operand, along_k ? row : col, along_k ? col : row, along_k},
                                    {values, count});
                 } else {
                   for (uint32_t i = 0; i < count; ++i) {
                     values[i] = float(data.addend(recipe.op->bias == operand, row, col + i));
                   }
                 }
                 narrow({values, count}, tensor.type, tensor.data(), index);
               });
}

// Only wide data overflows on purpose. Packed values always use all their bits.
void fill_integers(const Recipe& recipe, size_t operand, const Tensor& tensor, pthreadpool_t pool) {
  const Random random = operand < 2 ? Random(recipe.seed)[operand]
                                    : addend_stream(recipe, recipe.op->bias == operand);
  const auto k = uint32_t(recipe.sizes[2]);
  const bool has_hot = recipe.data == Data::onehot_a || recipe.data == Data::onehot_b;
  const bool is_hot = has_hot && operand == (recipe.data == Data::onehot_a ? 0 : 1);
  const int filling = std::max(2, (32 - int(std::bit_width(k))) / 2);
  const int bits = recipe.data == Data::wide || has_hot ? 32
                   : recipe.data == Data::exact         ? filling
                                                        : std::min(filling, 8);
  const int shift = tensor.type == Type::i32 ? 32 - bits : 0;
  const bool along_k = runs_along_k(recipe.op, operand);
  fill_bits(tensor, pool, [&](uint32_t tensor_row, uint32_t tensor_col, size_t) -> uint32_t {
    const auto [row, col] = position_of(tensor, along_k, tensor_row, tensor_col);
    if (has_hot && operand >= 2) return 0;
    if (is_hot) {
      return (along_k ? col : row) == hot_position(random, along_k ? row : col, k) ? 1 : 0;
    }
    return int32_t(random[row][col].bits()) >> shift;
  });
}

}  // namespace

Tensor product_input(const Recipe& recipe, size_t operand, pthreadpool_t pool) {
  if (recipe.quantisation(operand) != nullptr) return quantised_factor(recipe, operand, pool);
  Tensor tensor = make_tensor(recipe.types[operand], tensor_shape(recipe, operand));
  (is_integer(tensor.type) ? fill_integers : fill_floats)(recipe, operand, tensor, pool);
  return tensor;
}

}  // namespace ulpscope
