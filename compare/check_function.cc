#include "ulpscope/compare/check_function.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/base/float_mode.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/campaign.h"
#include "ulpscope/compare/host_subject.h"

namespace ulpscope {
namespace {

// A mistake in using a Call, which is no result of the function's.
struct Misuse : Error {
  using Error::Error;
};

class FunctionSubject final : public HostSubject, Call {
 public:
  // `asked` gains each variable and scalar that the function asks for.
  FunctionSubject(std::string label, const Function& function, Contract contract, bool flush,
                  Contract& asked)
      : HostSubject(std::move(label), "this process", std::move(contract), flush),
        function_(function),
        asked_(asked),
        scope_(scope_of(contract_.op)) {}

  [[nodiscard]] std::unique_ptr<Subject> under(const Contract& other) const override {
    return std::make_unique<FunctionSubject>(name, function_, other, flush_, asked_);
  }

 private:
  Outcome call() override try {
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
    const Placement placement = stored_outline(contract_, variables_, number);
    if (element_bytes != 1 && 8 * element_bytes != bits && !is_block(memory->type)) {
      throw Misuse(
          fmt::format("{} is {}, but is read as elements of {} bytes; give its type in `types`",
                      operand, ulpscope::name(memory->type), element_bytes));
    }
    return arena_.data() + memory->after + memory->guard + placement.first * bits / 8;
  }

  const Function& function_;
  Contract& asked_;
  Scope scope_;
};

Run run_once(const Function& function, const FunctionCheckOptions& options,
             const Selection& selection, Contract& asked) {
  auto subject =
      std::make_unique<FunctionSubject>(options.name, function, asked, options.flush, asked);
  Run run = new_run("");
  const Plan plan = subject->plan(selection, run);
  Station station;
  station.push_back(std::move(subject));
  conduct(plan, {&station, 1}, plain_campaign(options.pool, options.progress), options.pool, run);
  return run;
}

}  // namespace

Run check_function(const Function& function, const FunctionCheckOptions& options) {
  const StandardFloats standard;
  const Selection selection = selection_of(options.suite, options.cases, options.seed);
  Contract asked = contract_of(options);
  // An offset only moves the pointer, where an element starts at a whole byte.
  for (size_t i = 0; i < asked.operands.size(); ++i) {
    asked.mentioned[offset_slot(i)] =
        asked.uses(i) && bit_width(asked.operands[i].stored_type()) >= 8;
  }
  // One small case shows what most functions ask for. If a later one shows more, all run again.
  if (const auto first = nearest_admitted(asked, {asked.op, make_sizes({2, 2, 2})})) {
    FunctionSubject subject(options.name, function, asked, options.flush, asked);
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
