#include "ulpscope/compare/suite/stacks.h"

#include <fmt/format.h>

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {

std::string misfit_of_stack(const Contract& contract, const Case& test) {
  const Op op = contract.op;
  for (size_t size = plain_sizes(op); size < op->sizes.size(); ++size) {
    const size_t axis = size - plain_sizes(op);
    const std::string_view label = op->sizes[size];
    if (test.sizes[size] != 1 && !contract.mentioned[size]) {
      return fmt::format("the kernel has no {}", label);
    }
    for (size_t i = 0; i < op->operands.size(); ++i) {
      const int64_t repeat = test.stacks[i].repeats[axis], stride = test.stacks[i].strides[axis];
      if (repeat != 1 && !contract.mentioned[repeat_slot(i, axis)]) {
        return fmt::format("the kernel has no {}_{}_repeat", op->operands[i], label);
      }
      if (stride != kPacked && !contract.mentioned[stack_stride_slot(i, axis)]) {
        return fmt::format("the kernel has no {}_{}_stride", op->operands[i], label);
      }
      if (test.sizes[size] % repeat != 0) {
        return fmt::format("{0}_{1}_repeat does not divide {1}", op->operands[i], label);
      }
      if (stride == 0 && i == output_operand(op) && test.sizes[size] != 1) {
        return fmt::format("{}_{}_stride is 0, but outputs cannot share a place", op->operands[i],
                           label);
      }
    }
  }
  return "";
}

std::optional<Case> with_stack_moved(const Contract& contract, Case test, size_t slot,
                                     int64_t delta) {
  const int64_t value = variables_of(contract, test)[slot] + delta;
  if (value < 1) return std::nullopt;
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    for (size_t axis = 0; axis < kStackAxes; ++axis) {
      int64_t& size = test.sizes[plain_sizes(contract.op) + axis];
      if (slot == repeat_slot(i, axis)) {
        size = int64_t(round_up(size, test.stacks[i].repeats[axis] = value));
      }
      if (slot == stack_stride_slot(i, axis)) test.stacks[i].strides[axis] = value;
    }
  }
  const bool fits =
      misfit_of_stack(contract, test).empty() && overlap_in_stack(contract, test).empty();
  return fits ? std::optional(test) : std::nullopt;
}

std::string overlap_in_stack(const Contract& contract, const Case& test) {
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    if (test.stacks[i].strides != Stacking{}.strides &&
        overlaps(contract, variables_of(contract, test), i)) {
      return fmt::format("the strides of {} make its matrices overlap", contract.op->operands[i]);
    }
  }
  return "";
}

}  // namespace ulpscope
