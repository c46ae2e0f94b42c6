#include "ulpscope/compare/check_function.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "ulpscope/base/error.h"
#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {
namespace {

constexpr char kHost[] = "this process";

// A mistake in using a Call, which is no result of the function's.
struct Misuse : Error {
  using Error::Error;
};

class FunctionSubject final : public Subject, Call {
 public:
  // `asked` gains each variable and scalar that the function asks for.
  FunctionSubject(std::string label, const Function& function, Contract contract, Contract& asked)
      : Subject(std::move(label), kHost),
        function_(function),
        contract_(std::move(contract)),
        asked_(asked),
        scope_(scope_of(contract_.op)) {}

  [[nodiscard]] const Contract& contract() const override { return contract_; }

  Outcome prepare(const Case& test) override {
    recipe_ = recipe_of(contract_, test);
    variables_ = variables_of(contract_, test);
    for (size_t i = 0; i < contract_.operands.size(); ++i) {
      std::ranges::copy(outline(contract_, variables_, i).stack_strides,
                        &variables_[stack_stride_slot(i, 0)]);
    }
    memories_ = operand_memories(contract_, variables_, recipe_.beta, kGuardUnit);
    // An index that wrapped would take this process down.
    for (const Memory& memory : memories_.memories) {
      if (memory.folding) return {Status::skip, "offsets and strides this large need a device"};
    }
    if (arena_.empty() || arena_.count() < memories_.arena_bytes()) {
      arena_ = make_tensor(Type::u8, {memories_.arena_bytes()});
    }
    return {};
  }

  [[nodiscard]] const Memories& memories() const override { return memories_; }
  std::span<std::byte> arena() override { return arena_.bytes(); }

  Outcome run() override try {
    for (const Memory& memory : memories_.memories) {
      std::memcpy(&arena()[memory.after], &arena()[memory.before], memory.guarded_bytes());
    }
    function_(*this);
    return {};
  } catch (const Misuse&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return {Status::crash, printable(fmt::format("it threw an exception: {}", error.what())),
            Action::run};
  }

  [[nodiscard]] std::unique_ptr<Subject> under(const Contract& other) const override {
    return std::make_unique<FunctionSubject>(name, function_, other, asked_);
  }

 private:
  int64_t operator[](std::string_view variable) const override {
    const auto found = scope_.slots.find(variable);
    if (found == scope_.slots.end() || variable.ends_with("_offset")) {
      throw Misuse(fmt::format("{} has no size or stride '{}'", contract_.op->name, variable));
    }
    asked_.mentioned.set(found->second);
    return variables_[found->second];
  }

  [[nodiscard]] float alpha() const override {
    asked_.alpha.swept = contract_.op->has_scalars;
    return recipe_.alpha;
  }

  [[nodiscard]] float beta() const override {
    asked_.beta.swept = contract_.op->has_scalars;
    return recipe_.beta;
  }

  [[nodiscard]] void* address(std::string_view operand, size_t element_bytes) const override {
    const auto memory = std::ranges::find(memories_.memories, operand, &Memory::name);
    if (memory == memories_.memories.end()) {
      throw Misuse(fmt::format("{} has no operand '{}'", contract_.op->name, operand));
    }
    const size_t number = memory - memories_.memories.begin(), bits = bit_width(memory->type);
    if (!contract_.uses(number)) return nullptr;
    if (element_bytes != 1 && 8 * element_bytes != bits) {
      throw Misuse(
          fmt::format("{} is {}, but is read as elements of {} bytes; give its type in `types`",
                      operand, ulpscope::name(memory->type), element_bytes));
    }
    return arena_.data() + memory->after + memory->guard +
           variables_[offset_slot(number)] * bits / 8;
  }

  const Function& function_;
  Contract contract_;
  Contract& asked_;
  Scope scope_;
  Recipe recipe_;
  Variables variables_ = {};
  Memories memories_;
  Tensor arena_;
};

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
  for (const auto& [operand, type] : options.types) require_operand_type(spec(operand).type = type);
  for (const std::string& operand : options.column_major) spec(operand).column_major = true;
  if (options.bias && !op->bias) throw Error(fmt::format("{} has no bias", op->name));
  if (!options.mode.empty()) contract.mode = index_of(op->modes, options.mode, "mode");
  for (const std::string& text : options.requirements) {
    contract.mentioned |=
        contract.requirements.emplace_back(text, scope_of(op), "requirements").slots();
  }
  // An offset only moves the pointer, where an element starts at a whole byte.
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    contract.mentioned[offset_slot(i)] =
        contract.uses(i) && bit_width(contract.operands[i].type) >= 8;
  }
  require_operands_fit(contract);
  const Type output = contract.operands.back().type;
  if (is_integer(output)) contract.claim.accumulate = usual_accumulator(output);
  require_claim_fits(contract.claim, output);
  return contract;
}

Run run_once(const Function& function, const FunctionCheckOptions& options,
             const Selection& selection, Contract& asked) {
  const Plan plan = make_plan({{{options.name, "", "", describe(asked)}, "", asked}}, selection);
  Run run = new_run("");
  record_plan(plan, run);
  run.devices = {{kHost}};
  Station station;
  station.push_back(std::make_unique<FunctionSubject>(options.name, function, asked, asked));
  conduct(plan, {&station, 1}, {{generated_problems(options.pool)}}, options.pool, run);
  return run;
}

}  // namespace

Run check_function(const Function& function, const FunctionCheckOptions& options) {
  const StandardFloats standard;
  const Selection selection = selection_of(options.suite, options.cases, options.seed);
  Contract asked = contract_of(options);
  // One small case shows what most functions ask for. If a later one shows more, all run again.
  if (const auto first = nearest_admitted(asked, {asked.op, make_sizes({2, 2, 2})})) {
    FunctionSubject subject(options.name, function, asked, asked);
    try_case(subject, *first, generated_problems(options.pool), options.pool);
  }
  const auto swept = [&] {
    return std::tuple(asked.mentioned, asked.alpha.swept, asked.beta.swept);
  };
  for (;;) {
    const auto before = swept();
    Run run = run_once(function, options, selection, asked);
    if (swept() == before) return run;
  }
}

}  // namespace ulpscope
