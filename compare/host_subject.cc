#include "ulpscope/compare/host_subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ulpscope/base/error.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {

Contract contract_of(const FunctionCheckOptions& options) {
  const Op op = operation(options.op);
  Contract contract{.op = op,
                    .operands = std::vector<OperandSpec>(op->operands.size()),
                    .claim = options.claim,
                    .has_bias = options.bias,
                    .bias_by_row = options.bias_by_row,
                    .activation = options.activation};
  const auto spec = [&](const std::string& operand) -> OperandSpec& {
    return contract.operands[index_of(op->operands, operand, "operand")];
  };
  for (const std::string& operand : options.column_major) spec(operand).column_major = true;
  std::map<std::string, Quantisation> forms = options.groups;
  for (const auto& [operand, type] : options.types) {
    spec(operand).type = type;
    if (is_block(type)) forms.emplace(operand, Quantisation{type});
  }
  for (const auto& [operand, form] : forms) {
    quantise(contract, index_of(op->operands, operand, "operand"), form);
  }
  if (options.bias && !op->bias) throw Error(fmt::format("{} has no bias", op->name));
  if (!options.mode.empty()) contract.mode = index_of(op->modes, options.mode, "mode");
  for (const std::string& text : options.requirements) {
    contract.mentioned |=
        contract.requirements.emplace_back(text, scope_of(op), "requirements").slots();
  }
  require_operands_fit(contract);
  const Type output = contract.operands.back().type;
  if (is_integer(output)) contract.claim.accumulate = usual_accumulator(output);
  require_claim_fits(contract.claim, output);
  return contract;
}

Arithmetic HostSubject::arithmetic() const { return {contract_.claim, flush_, flush_}; }

Outcome HostSubject::prepare(const Case& test) {
  recipe_ = recipe_of(contract_, test);
  variables_ = variables_of(contract_, test);
  for (size_t i = 0; i < contract_.operands.size(); ++i) {
    std::ranges::copy(outline(contract_, variables_, i).stack_strides,
                      &variables_[stack_stride_slot(i, 0)]);
  }
  memories_ = operand_memories(contract_, variables_, recipe_.beta, kGuardUnit);
  // An index that wrapped would take this process down.
  for (const Memory& memory : memories_.memories) {
    if (memory.folding) {
      return {Status::skip, "offsets and strides this large are for kernel files"};
    }
  }
  if (arena_.empty() || arena_.count() < memories_.arena_bytes()) {
    arena_ = make_tensor(Type::u8, {memories_.arena_bytes()});
  }
  return {};
}

Outcome HostSubject::run() {
  for (const Memory& memory : memories_.memories) {
    std::memcpy(&arena()[memory.after], &arena()[memory.before], memory.guarded_bytes());
  }
  return call();
}

Plan HostSubject::plan(const Selection& selection, Run& run) const {
  const std::string claim = describe(contract_) + (flush_ ? ", subnormals flushed" : "");
  Plan made = make_plan({{{name, "", "", claim}, "", contract_}}, selection);
  record_plan(made, run);
  run.devices.push_back({device});
  return made;
}

}  // namespace ulpscope
