#include "ulpscope/base/operation.h"

#include <algorithm>

namespace ulpscope {

Operation compiled(Operation row) {
  for (const std::vector<std::string_view>& axes : row.axes) {
    std::vector<Expression>& shape = row.shapes.emplace_back();
    for (const std::string_view axis : axes) {
      shape.emplace_back(std::string(axis), scope_of(&row), std::string(row.name));
    }
  }
  return row;
}

Op find_operation(Operations all, std::string_view name) {
  std::vector<std::string_view> names;
  std::ranges::transform(all, std::back_inserter(names), &Operation::name);
  return &all[index_of(names, name, "operation")];
}

StackSizes stack_sizes(Op op, const Sizes& sizes) {
  if (!op->is_stacked) return {1, 1};
  return {sizes[plain_sizes(op)], sizes[plain_sizes(op) + 1]};
}

Scope scope_of(Op op) {
  Scope scope;
  for (size_t i = 0; i < op->sizes.size(); ++i) scope.slots.emplace(op->sizes[i], i);
  for (size_t i = 0; i < op->operands.size(); ++i) {
    const std::string operand(op->operands[i]);
    scope.slots[operand + "_offset"] = offset_slot(i);
    scope.slots[operand + "_stride"] = stride_slot(i);
    for (size_t axis = 0; axis < kStackAxes && is_stacked(op, i); ++axis) {
      const std::string stem = operand + '_' + std::string(op->sizes[plain_sizes(op) + axis]);
      scope.slots[stem + "_stride"] = stack_stride_slot(i, axis);
      if (i != output_operand(op)) scope.slots[stem + "_repeat"] = repeat_slot(i, axis);
    }
  }
  return scope;
}

Shape operand_shape(Op op, const Sizes& sizes, size_t operand) {
  const Variables variables = variables_of(sizes);
  Shape shape(op->shapes[operand].size());
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = op->shapes[operand][i].evaluate(variables);
  return shape;
}

}  // namespace ulpscope
