#include "ulpscope/compare/run/given.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

Tensor converted(const Tensor& tensor, const Recipe& recipe, size_t number) {
  const Type type = recipe.types[number];
  const std::string_view operand = recipe.op->operands[number];
  const Quantisation* const form = recipe.quantisation(number);
  if (!has_form(tensor, form) ||
      (tensor.type != type && (is_integer(tensor.type) || is_integer(type)))) {
    throw Error(fmt::format(
        "{} is {}, but a selected kernel takes {}", operand,
        tensor.quantised ? describe(tensor.quantised->form) : std::string(name(tensor.type)),
        form != nullptr ? describe(*form) : std::string(name(type))));
  }
  if (tensor.type == type) return tensor;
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

bool has_form(const Tensor& tensor, const Quantisation* form) {
  if (!tensor.quantised || form == nullptr) return !tensor.quantised && form == nullptr;
  const Quantised& own = *tensor.quantised;
  Quantisation same = own.form;
  same.group = form->group;
  return same == *form && own.group_size() == form->group_size(own.k);
}

Case case_for(const Operands& given, Case base) {
  base.op = given.op;
  base.data = Data::given;
  const auto& tensors = given.tensors;
  for (size_t i = given.op->operands.size(); i-- > 0 && needed_inputs(given.op) > 1;) {
    if (tensors[i].empty() || tensors[i].shape.empty()) continue;
    // Which of m, n and k this operand's axes are. Only B's matrices make a stack.
    const Shape axes = operand_shape(given.op, {0, 1, 2}, i), &shape = tensors[i].shape;
    const bool is_column = axes.size() == 1 && shape.size() == 2 && shape[0] > 1;
    if (axes.size() == 2 || is_column) {
      base.sizes[is_column ? 0 : axes[0]] =
          int64_t(tensors[1].shape.size() > 2 && shape.size() > 2 ? shape.rbegin()[1]
                                                                  : tensors[i].matrix().rows);
    }
    if (!is_column) base.sizes[axes.back()] = int64_t(shape.back());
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
  const Stack stack = given.op->is_stacked ? as_product(whole).stack : Stack();
  if (stack.axes.size() > kStackAxes) {
    throw Error("a kernel takes at most two leading axes, batch and heads");
  }
  for (size_t axis = 0; axis < stack.axes.size(); ++axis) {
    for (const size_t side : {0, 1}) {
      if (!tensors[side].empty()) {
        base.stacks[side].repeats[axis] = int64_t(stack.axes[axis].repeats[side]);
      }
    }
  }
  return base;
}

ProblemSource given_problems(Operands given, pthreadpool_t pool) {
  return [given = std::move(given), pool](Recipe recipe) {
    const bool is_given = recipe.data == Data::given;
    if (is_given) recipe.data = Data::normal;
    Operands operands = generate(recipe, pool);
    for (size_t i = 0; i < kMaxOperands && is_given; ++i) {
      if (operands.tensors[i].empty() || given.tensors[i].empty()) continue;
      Tensor own = converted(given.tensors[i], recipe, i);
      if (!has_shape(own, operands.tensors[i].shape)) {
        throw Error(fmt::format("{}, but a selected kernel takes ({})", describe_shape(given, i),
                                fmt::join(operands.tensors[i].shape, ", ")));
      }
      if (!own.column_major) own.shape = operands.tensors[i].shape;
      operands.tensors[i] = own;
    }
    return std::make_shared<const Problem>(solve(std::move(operands), pool));
  };
}

std::string fingerprint(const Operands& given) {
  std::string all;
  const auto add = [&](const Tensor& tensor) {
    if (tensor.empty()) return;
    all +=
        fmt::format("{}{}{}", name(tensor.type), tensor.column_major, fingerprint(tensor.bytes()));
  };
  for (const Tensor& tensor : given.tensors) {
    add(tensor);
    if (const auto& own = tensor.quantised) {
      all += describe(own->form);
      std::ranges::for_each(std::array{own->codes, own->scales, own->zeros}, add);
    }
  }
  return fingerprint(all);
}

}  // namespace ulpscope
