#include "ulpscope/compare/run/given.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/reference/format.h"

namespace ulpscope {
namespace {

Tensor converted(const Tensor& tensor, Type type, std::string_view operand) {
  if (tensor.type == type) return tensor;
  if (is_integer(tensor.type) || is_integer(type)) {
    throw Error(fmt::format("{} is {}, but a selected kernel takes {}", operand, name(tensor.type),
                            name(type)));
  }
  Tensor result = make_tensor(type, tensor.shape);
  result.column_major = tensor.column_major;
  for (size_t first = 0; first < tensor.count(); first += kRun) {
    const size_t count = std::min(kRun, tensor.count() - first);
    double wide[kRun];
    float values[kRun];
    widen(tensor.data(), tensor.type, first, {wide, count});
    std::copy_n(wide, count, values);
    narrow({values, count}, type, result.data(), first);
  }
  return result;
}

}  // namespace

Case case_for(const Operands& given, Case base) {
  base.op = given.op;
  base.data = Data::given;
  const auto& tensors = given.tensors;
  for (size_t i = 3; i-- > 0 && needed_inputs(given.op) > 1;) {
    if (tensors[i].empty() || tensors[i].shape.empty()) continue;
    // Which of m, n and k this operand's axes are.
    const Shape axes = operand_shape(given.op, {0, 1, 2}, i);
    const MatrixView matrix = tensors[i].matrix();
    if (axes.size() == 2) base.sizes[axes.front()] = int64_t(matrix.rows);
    base.sizes[axes.back()] = int64_t(matrix.cols);
  }
  // Stand-ins for what is missing let the usual checks speak of what is there.
  Operands whole = given;
  whole.beta = 0;
  for (size_t i = 0; i < 2 && needed_inputs(given.op) > 1; ++i) {
    if (!tensors[i].empty()) continue;
    whole.tensors[i] = {Type::f32, operand_shape(given.op, base.sizes, i), false,
                        std::make_shared<std::byte>()};
  }
  base.sizes = sizes_of(whole);
  return base;
}

ProblemSource given_problems(Operands given, pthreadpool_t pool) {
  return [given = std::move(given), pool](Recipe recipe) {
    const bool is_given = recipe.data == Data::given;
    if (is_given) recipe.data = Data::normal;
    Operands operands = generate(recipe, pool);
    for (size_t i = 0; i < kMaxOperands && is_given; ++i) {
      if (operands.tensors[i].empty() || given.tensors[i].empty()) continue;
      operands.tensors[i] = converted(given.tensors[i], recipe.types[i], recipe.op->operands[i]);
    }
    return std::make_shared<const Problem>(solve(std::move(operands), pool));
  };
}

std::string fingerprint(const Operands& given) {
  std::string all;
  for (const Tensor& tensor : given.tensors) {
    if (!tensor.empty()) {
      all += fmt::format("{}{}{}", name(tensor.type), tensor.column_major,
                         fingerprint(tensor.bytes()));
    }
  }
  return fingerprint(all);
}

}  // namespace ulpscope
