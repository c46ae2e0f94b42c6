#include "ulpscope/base/placement.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/sizes.h"

namespace ulpscope {
namespace {

constexpr size_t kLanes = 4;

size_t texels(size_t elements) { return ceil_div(elements, kLanes); }

Shape shape_of(const Contract& contract, const Variables& variables, size_t operand) {
  Sizes sizes;
  std::copy_n(variables.begin(), sizes.size(), sizes.begin());
  return operand_shape(contract.op, sizes, operand);
}

}  // namespace

Placement outline(const Contract& contract, const Variables& variables, size_t operand) {
  const OperandSpec& spec = contract.operands[operand];
  const Shape shape = shape_of(contract, variables, operand);
  Placement p{element_count(shape) / shape.back(), shape.back()};
  const size_t lines = spec.column_major ? p.cols : p.rows;
  size_t stride = variables[stride_slot(operand)];
  p.first = variables[offset_slot(operand)];
  if (spec.image) {
    const bool is_tensor = shape.size() == 4;
    p.width = is_tensor ? texels(shape[1]) * shape[3] : texels(stride);
    p.height = is_tensor ? shape[0] * shape[2] : lines;
    stride = p.width * kLanes;
  }
  p.row_stride = spec.column_major ? 1 : stride;
  p.col_stride = spec.column_major ? stride : 1;
  p.count = p.first + (!spec.blocked.empty() ? spec.blocked[1].size_from(1, variables)
                       : spec.image          ? p.height * stride
                                             : lines * stride);
  return p;
}

int64_t packed_stride(const Contract& contract, const Sizes& sizes, size_t operand) {
  const Shape shape = operand_shape(contract.op, sizes, operand);
  return contract.operands[operand].column_major ? element_count(shape) / shape.back()
                                                 : shape.back();
}

Placement place(const Contract& contract, const Variables& variables, size_t operand) {
  const OperandSpec& spec = contract.operands[operand];
  Placement p = outline(contract, variables, operand);
  if (spec.image && contract.op->axes[operand].size() == 4) {
    const Shape shape = shape_of(contract, variables, operand);
    const size_t channels = shape[1], height = shape[2];
    for (size_t row = 0; row < p.rows; ++row) {
      const size_t n = row / height / channels, c = row / height % channels, h = row % height;
      p.row_starts.push_back((n * height + h) * p.row_stride + c / kLanes * p.cols * kLanes +
                             c % kLanes);
    }
    p.col_stride = kLanes;
  } else if (!spec.blocked.empty()) {
    const Expression& index = spec.blocked[0];
    std::vector<bool> used(p.count - p.first);
    Variables at = variables;
    for (size_t i = 0; i < p.rows * p.cols; ++i) {
      at[kRowSlot] = i / p.cols;
      at[kColSlot] = i % p.cols;
      const size_t position = index.size_from(0, at);
      if (position >= used.size() || used[position]) {
        index.fail(fmt::format("row {}, col {} gives {}, which is {}", i / p.cols, i % p.cols,
                               position,
                               position < used.size() ? "taken already" : "not below the count"));
      }
      used[position] = true;
      p.positions.push_back(p.first + position);
    }
  }
  return p;
}

}  // namespace ulpscope
