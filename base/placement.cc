#include "ulpscope/base/placement.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/sizes.h"

namespace ulpscope {
namespace {

size_t texels(size_t elements) { return ceil_div(elements, kTexelLanes); }

Sizes sizes_in(const Variables& variables) {
  Sizes sizes;
  std::copy_n(variables.begin(), sizes.size(), sizes.begin());
  return sizes;
}

Shape shape_of(const Contract& contract, const Sizes& sizes, size_t operand) {
  if (contract.bias_by_row && contract.op->bias == operand) return {size_t(sizes[0])};
  return operand_shape(contract.op, sizes, operand);
}

// Makes the placement of one matrix into that of its stack.
void add_stack(const StackSizes& sizes, const Variables& variables, size_t operand, Placement& p) {
  size_t packed = p.count - p.first;
  for (size_t axis = kStackAxes; axis-- > 0;) {
    const int64_t stride = variables[stack_stride_slot(operand, axis)];
    p.stack[axis] = stride == 0 ? 1 : sizes[axis] / variables[repeat_slot(operand, axis)];
    p.stack_strides[axis] = stride == kPacked ? packed : stride;
    packed = std::max(packed, p.stack[axis] * p.stack_strides[axis]);
    p.count += (p.stack[axis] - 1) * p.stack_strides[axis];
  }
  p.height *= p.matrices();
}

Placement lay_out(const OperandSpec& spec, const Shape& shape, size_t offset, size_t stride,
                  const Variables& variables) {
  Placement p{element_count(shape) / shape.back(), shape.back()};
  const size_t lines = spec.column_major ? p.cols : p.rows;
  p.first = offset;
  if (spec.image) {
    const bool is_tensor = shape.size() == 4;
    p.width = is_tensor ? texels(shape[1]) * shape[3] : texels(stride);
    p.height = is_tensor ? shape[0] * shape[2] : lines;
    stride = p.width * kTexelLanes;
  }
  p.row_stride = spec.column_major ? 1 : stride;
  p.col_stride = spec.column_major ? stride : 1;
  p.count = p.first + (!spec.blocked.empty() ? spec.blocked[1].size_from(1, variables)
                       : spec.image          ? p.height * stride
                                             : lines * stride);
  return p;
}

// Where so many bytes of each block lie, if the elements do as in `whole`.
Placement in_bytes(const Placement& whole, const OperandSpec& spec, size_t bytes) {
  const auto scaled = [&](size_t elements) { return elements / spec.unit() * bytes; };
  return {.rows = spec.column_major ? whole.cols : whole.rows,
          .cols = scaled(spec.column_major ? whole.rows : whole.cols),
          .count = scaled(whole.count),
          .first = scaled(whole.first),
          .row_stride = scaled(std::max(whole.row_stride, whole.col_stride)),
          .col_stride = 1,
          .stack = whole.stack,
          .stack_strides = {scaled(whole.stack_strides[0]), scaled(whole.stack_strides[1])}};
}

// Scales and zeros have the factor's shape with groups for k, and no offset and no gaps.
Placement of_groups(const Contract& contract, const Variables& variables, const Field& field,
                    const Placement& whole) {
  Shape shape{whole.rows, whole.cols};
  size_t& k = shape[has_k_last(contract.op, field.operand) ? 1 : 0];
  k = ceil_div(k, contract.operands[field.operand].quantisation->group_size(k));
  Placement p = lay_out(field.spec, shape, 0, shape[field.spec.column_major ? 0 : 1], variables);
  p.stack = whole.stack;
  p.stack_strides = {p.count * p.stack[1], p.count};
  p.count *= p.matrices();
  p.height *= p.matrices();
  return p;
}

}  // namespace

Placement outline(const Contract& contract, const Variables& variables, size_t operand) {
  Placement p =
      lay_out(contract.operands[operand], shape_of(contract, sizes_in(variables), operand),
              variables[offset_slot(operand)], variables[stride_slot(operand)], variables);
  if (is_stacked(contract.op, operand)) {
    add_stack(stack_sizes(contract.op, sizes_in(variables)), variables, operand, p);
  }
  return p;
}

Placement stored_outline(const Contract& contract, const Variables& variables, size_t buffer) {
  const Field* const field = contract.field(buffer);
  const size_t operand = field != nullptr ? field->operand : buffer;
  const OperandSpec& spec = contract.operands[operand];
  Placement p = outline(contract, variables, operand);
  if (is_block(spec.stored_type())) {
    const BlockLayout& layout = layout_of(spec.stored_type());
    p = in_bytes(p, spec,
                 field == nullptr
                     ? layout.bytes()
                     : std::ranges::find(layout.fields, field->name, &BlockField::name)->bytes);
  } else if (field != nullptr) {
    p = of_groups(contract, variables, *field, p);
  }
  if (contract.spec(buffer).image1d) p.count = round_up(p.count, kTexelLanes);
  return p;
}

bool overlaps(const Contract& contract, const Variables& variables, size_t operand) {
  Placement p = outline(contract, variables, operand);
  if (const auto& blocked = contract.operands[operand].blocked; !blocked.empty()) {
    p.rows = p.col_stride = 1;
    p.cols = blocked[1].size_from(1, variables);
  }
  // From the smallest stride up, each must step over all that the smaller ones reach.
  std::pair<size_t, size_t> axes[] = {{p.col_stride, p.cols},
                                      {p.row_stride, p.rows},
                                      {p.stack_strides[0], p.stack[0]},
                                      {p.stack_strides[1], p.stack[1]}};
  std::ranges::sort(axes);
  size_t reach = 1;
  for (const auto& [stride, size] : axes) {
    if (size > 1 && stride < reach) return true;
    reach += (size - 1) * stride;
  }
  return false;
}

int64_t packed_stride(const Contract& contract, const Sizes& sizes, size_t operand) {
  const Shape shape = shape_of(contract, sizes, operand);
  return contract.operands[operand].column_major ? element_count(shape) / shape.back()
                                                 : shape.back();
}

Placement place(const Contract& contract, const Variables& variables, size_t buffer) {
  const OperandSpec& spec = contract.spec(buffer);
  Placement p = stored_outline(contract, variables, buffer);
  if (spec.image && contract.field(buffer) == nullptr && contract.op->axes[buffer].size() == 4) {
    const Shape shape = shape_of(contract, sizes_in(variables), buffer);
    const size_t channels = shape[1], height = shape[2];
    for (size_t row = 0; row < p.rows; ++row) {
      const size_t n = row / height / channels, c = row / height % channels, h = row % height;
      p.row_starts.push_back((n * height + h) * p.row_stride +
                             c / kTexelLanes * p.cols * kTexelLanes + c % kTexelLanes);
    }
    p.col_stride = kTexelLanes;
  } else if (!spec.blocked.empty()) {
    const Expression& index = spec.blocked[0];
    std::vector<bool> used(spec.blocked[1].size_from(1, variables));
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
