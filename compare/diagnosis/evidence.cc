#include "ulpscope/compare/diagnosis/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/verdict/finding.h"
#include "ulpscope/compare/verdict/remedy.h"

namespace ulpscope {
namespace {

struct Change {
  std::string text;
  Contract contract;
};

// Bit i of `flipped` gives the other layout to the first factor, the second, or the output.
Change with_other_layouts(const Contract& contract, unsigned flipped) {
  Change change{"", contract};
  for (size_t i = 0; i < 3; ++i) {
    if ((flipped >> i & 1) == 0) continue;
    const size_t operand = i < 2 ? i : output_operand(contract.op);
    // Blocks have one layout.
    if (contract.operands[operand].unit() != 1) return {"", contract};
    const bool is_col = change.contract.operands[operand].column_major ^= true;
    for (Field& field : change.contract.fields) field.spec.column_major ^= field.operand == operand;
    change.text += fmt::format("{}layout = \"{}\" for {}", change.text.empty() ? "" : " and ",
                               is_col ? "col" : "row", contract.op->operands[operand]);
  }
  return change;
}

// The mildest come first.
std::vector<Change> changes_to(const Contract& contract, std::span<const Verdict* const> typical) {
  std::vector<Change> changes;
  const auto add = [&](std::string text) -> Contract& {
    return changes.emplace_back(Change{std::move(text), contract}).contract;
  };
  for (size_t mode = 0; mode < contract.op->modes.size(); ++mode) {
    if (mode != contract.mode) {
      add(fmt::format("mode = \"{}\"", contract.op->modes[mode])).mode = mode;
    }
  }
  for (const Verdict* verdict : typical) {
    if (verdict->activation) {
      add("activation = " + key_text(verdict->activation)).activation = verdict->activation;
    }
  }
  if (contract.op->copies || contract.claim.accumulate == Accumulate::i32) return changes;
  const int output_bits = format_of(contract.operands[output_operand(contract.op)].type).precision;
  // A weaker claim hides many faults that it does not describe.
  const auto shows = [&](auto value, auto field) {
    return std::ranges::count(typical, value, field) != 0;
  };
  for (const auto& [claim, bits] : weakenings(contract.claim)) {
    const bool is_half =
        claim.inputs == contract.claim.inputs && bits == format_of(Type::f16).precision;
    // One more rounding to the output's type adds less error than its bits would suggest.
    const bool rounds_twice = claim.partials != contract.claim.partials && bits == output_bits &&
                              shows(Fault::imprecise, &Verdict::fault);
    const bool is_shown =
        claim.finite != contract.claim.finite ? shows(Fault::infinity_to_nan, &Verdict::fault)
        : bits == kF22.precision              ? shows(Fault::never_promoted, &Verdict::fault)
                                 : bits == 0 || rounds_twice || shows(bits, &Verdict::cause_bits) ||
                                       (is_half && shows(Fault::overflow, &Verdict::fault));
    if (is_shown) add(as_keys(claim, contract.claim)).claim = claim;
  }
  return changes;
}

}  // namespace

std::string find_wrong_layout(const Subject& subject, const Attempt& attempt) {
  const Contract& contract = subject.contract();
  // Whole tiles, no gaps and a C that may be read avoid the usual faults of a kernel. With three
  // different sizes, no wrong layout passes.
  Case plain{contract.op, make_sizes({64, 128, 32}), Data::exact};
  if (contract.beta.swept) plain.beta = 1;
  const std::optional<Case> test = nearest_admitted(contract, plain);
  if (contract.op->copies || !test || !subject.under(contract)) return "";
  for (const unsigned flipped : {0, 1, 2, 4, 3, 5, 6, 7}) {
    const Change change = with_other_layouts(contract, flipped);
    if (flipped != 0 && change.text.empty()) continue;
    const auto changed = subject.under(change.contract);
    const Result result = attempt(*changed, *test).result;
    if (result.verdict && result.verdict->rule == Rule::stray_access) changed->restart();
    if (result.status == Status::pass && flipped != 0) {
      return fmt::format("{} fails as described, and passes with {}: suspect {}", shape_text(*test),
                         change.text,
                         subject.files().empty() ? "the order of its indices" : "the kernel file");
    }
    if (result.status != Status::fail && (flipped == 0 || result.status == Status::timeout)) break;
  }
  return "";
}

std::string suggest_change(const Subject& subject, std::span<const Case> failing,
                           std::span<const Verdict* const> typical, const Attempt& attempt) {
  std::vector<Case> cases(failing.begin(), failing.end());
  // Data that is made for narrow partials does not tell them from narrow sums, but a long sum does.
  if (const Contract& contract = subject.contract(); !contract.op->copies) {
    const std::optional<Case> test =
        nearest_admitted(contract, {contract.op, make_sizes({8, 8, 8192}), Data::positive});
    if (test) cases.push_back(*test);
  }
  for (const Change& change : changes_to(subject.contract(), typical)) {
    const auto changed = subject.under(change.contract);
    size_t passes = 0;
    const auto fails = [&](const Case& test) {
      const Status status = attempt(*changed, test).result.status;
      passes += size_t{status == Status::pass};
      return is_failure(status);
    };
    if (changed && std::ranges::none_of(cases, fails) && 2 * passes > failing.size()) {
      return change.text;
    }
  }
  return "";
}

}  // namespace ulpscope
