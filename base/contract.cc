#include "ulpscope/base/contract.h"

#include <fmt/format.h>

#include "ulpscope/base/error.h"

namespace ulpscope {

void require_operands_fit(const Contract& contract) {
  const Op op = contract.op;
  const Type output = contract.operands.back().type;
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    const OperandSpec& spec = contract.operands[i];
    if (op->copies && spec.type != output) {
      throw Error(fmt::format("{} copies bits, so input and output need the same type", op->name));
    }
    if (contract.uses(i)) require_same_kind(spec.type, output);
    const auto mentions = [&](size_t slot) { return contract.mentioned[slot]; };
    if (spec.image &&
        std::ranges::any_of(std::array{offset_slot(i), stride_slot(i), stack_stride_slot(i, 0),
                                       stack_stride_slot(i, 1)},
                            mentions)) {
      throw Error(fmt::format("{} is an image, which has no offset or stride", op->operands[i]));
    }
    if (spec.column_major && op->axes[i].size() > 2) {
      throw Error("a tensor is NCHW; give index and count for another layout");
    }
  }
  if (op->copies && contract.activation) throw Error(fmt::format("{} has no activation", op->name));
  require_activation(contract.activation, is_integer(output));
}

std::string describe(const Contract& contract) {
  const Op op = contract.op;
  if (contract.activation) {
    return describe(contract.claim) + ", then " + option_text(contract.activation);
  }
  if (!op->copies) return describe(contract.claim);
  return std::string(op->modes.empty() ? "bit for bit" : op->modes[contract.mode]);
}

}  // namespace ulpscope
