#include "ulpscope/base/contract.h"

#include <fmt/format.h>

#include "ulpscope/base/error.h"

namespace ulpscope {

double OperandSpec::density() const {
  const Type stored = stored_type();
  return is_block(stored) ? double(unit()) / double(layout_of(stored).bytes())
                          : 8 / double(bit_width(stored));
}

std::string Contract::buffer_name(size_t buffer) const {
  const Field* const own = field(buffer);
  if (own == nullptr) return std::string(op->operands[buffer]);
  return fmt::format("{}.{}", op->operands[own->operand], own->name);
}

void quantise(Contract& contract, size_t operand, const Quantisation& form) {
  require_valid(form);
  if (contract.op->copies || operand >= needed_inputs(contract.op)) {
    throw Error(fmt::format("only a product's factors can be {}", name(form)));
  }
  OperandSpec& spec = contract.operands[operand];
  spec.type = form.values();
  spec.quantisation = form;
  const auto add = [&](std::string_view field, std::optional<Type> type) {
    if (type && !field.empty()) {
      contract.fields.push_back({operand, field, {*type, spec.column_major}});
    }
  };
  add("scale", form.scale);
  add("zero", form.zero);
  if (form.block() == nullptr) return;
  if (spec.image || spec.image1d || spec.zero_padding || !spec.blocked.empty()) {
    throw Error("blocks lie in a plain buffer, with no image, padding or index");
  }
  spec.column_major = !has_k_last(contract.op, operand);
  for (const BlockField& field : form.block()->fields) add(field.name, form.codes);
  const Scope scope = scope_of(contract.op);
  for (const auto& [variable, slot] : scope.slots) {
    // Between packed matrices the stride is negative.
    const bool is_of_stack =
        slot == stack_stride_slot(operand, 0) || slot == stack_stride_slot(operand, 1);
    if (is_of_stack || variable == contract.op->sizes[2] || slot == offset_slot(operand) ||
        slot == stride_slot(operand)) {
      contract.requirements.emplace_back(fmt::format("{} % {} == 0{}", variable, form.unit(),
                                                     is_of_stack ? " || " + variable + " < 0" : ""),
                                         scope, contract.buffer_name(operand));
    }
  }
}

void require_operands_fit(const Contract& contract) {
  const Op op = contract.op;
  const Type output = contract.operands.back().type;
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    const OperandSpec& spec = contract.operands[i];
    if (op->copies && spec.type != output) {
      throw Error(fmt::format("{} copies bits, so input and output need the same type", op->name));
    }
    require_operand_type(spec.type);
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
