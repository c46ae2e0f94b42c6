#include "ulpscope/compare/suite/admission.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ulpscope/base/folding.h"
#include "ulpscope/base/memory_limit.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/compare/suite/stacks.h"

namespace ulpscope {
namespace {

// How far one value is moved to satisfy a requirement.
constexpr int64_t kMaxMove = 1 << 17;
// Past this, several variables are tried together.
constexpr int64_t kNearMove = 256;

std::string unswept(std::string_view what, const std::optional<float>& value,
                    const Scalar& scalar) {
  if (!value || scalar.swept || *value == scalar.value) return "";
  return fmt::format("the kernel has {} = {} only", what, scalar.value);
}

double host_bytes(const Contract& contract, const Case& test) {
  // Operands are also in the arena twice, and on a CPU device once more.
  double bytes = 4 * problem_bytes(recipe_of(contract, test));
  for (size_t i = 0; i < contract.operands.size() && bytes < 0x1p62; ++i) {
    if (test.strides[i] == 0) continue;
    double lines = 1;
    for (const size_t size : operand_shape(contract.op, test.sizes, i)) lines *= double(size);
    const double extent =
        lines / double(packed_stride(contract, test.sizes, i)) * double(test.strides[i]);
    if (lines > kMaxFoldedElements || extent > 0x1p48) bytes += 12 * extent;
  }
  return bytes;
}

// The case with the variable in `slot` moved by `delta`, unless that leaves its range.
std::optional<Case> moved(const Contract& contract, Case test, size_t slot, int64_t delta) {
  if (slot < kMaxSizes) {
    Sizes sizes = test.sizes;
    if ((sizes[slot] += delta) < 1) return std::nullopt;
    return resized(contract, test, sizes);
  }
  if (slot >= repeat_slot(0, 0)) return with_stack_moved(contract, test, slot, delta);
  if (slot < stride_slot(0)) {
    if ((test.offsets[slot - offset_slot(0)] += delta) < 0) return std::nullopt;
    return test;
  }
  const size_t operand = slot - stride_slot(0);
  const int64_t packed = packed_stride(contract, test.sizes, operand);
  const int64_t stride = std::max(test.strides[operand], packed) + delta;
  if (stride < packed) return std::nullopt;
  test.strides[operand] = stride == packed ? 0 : stride;
  return test;
}

bool satisfies(const Contract& contract, const Case& test, const Expression& broken,
               const std::vector<const Expression*>& kept) {
  const Variables variables = variables_of(contract, test);
  return broken.holds(variables) &&
         std::ranges::all_of(kept, [&](const Expression* e) { return e->holds(variables); });
}

// The case with the plainest alpha and beta that satisfy `broken` and keep `kept`.
std::optional<Case> mend_scalars(const Contract& contract, const Case& test,
                                 const Expression& broken,
                                 const std::vector<const Expression*>& kept) {
  const auto choices = [&](const Scalar& scalar, size_t slot, std::optional<float> own) {
    std::vector<std::optional<float>> values{own};
    if (!scalar.swept || !broken.slots()[slot]) return values;
    values.emplace_back();
    for (int whole = 0; whole <= 16; ++whole) values.insert(values.end(), {whole, -whole - 1});
    if (contract.claim.accumulate != Accumulate::i32) values.insert(values.end(), {0.5F, -0.5F});
    return values;
  };
  Case candidate = test;
  for (const std::optional<float> alpha : choices(contract.alpha, kAlphaSlot, test.alpha)) {
    for (const std::optional<float> beta : choices(contract.beta, kBetaSlot, test.beta)) {
      // With alpha = 0 a case says nothing of the product.
      if (alpha == 0.0F && test.alpha != 0.0F) continue;
      candidate.alpha = alpha;
      candidate.beta = beta;
      if (satisfies(contract, candidate, broken, kept)) return candidate;
    }
  }
  return std::nullopt;
}

bool is_movable(size_t slot) {
  return slot < repeat_slot(kMaxOperands, 0) && slot != kComputeUnitsSlot;
}

// The case with all of the variables of `broken` rounded up together, for a condition such as
// (a_offset | a_stride) % 4 == 0.
std::optional<Case> mend_alignment(const Contract& contract, const Case& test,
                                   const Expression& broken,
                                   const std::vector<const Expression*>& kept) {
  const SlotSet slots = broken.slots();
  for (int64_t unit = 2; unit <= kNearMove; unit *= 2) {
    Case candidate = test;
    for (size_t slot = 0; slot < kSlotCount; ++slot) {
      if (!slots[slot] || !is_movable(slot)) continue;
      if (const int64_t excess = variables_of(contract, candidate)[slot] % unit; excess != 0) {
        candidate = moved(contract, candidate, slot, unit - excess).value_or(candidate);
      }
    }
    if (satisfies(contract, candidate, broken, kept)) return candidate;
  }
  return std::nullopt;
}

// The least move of one variable that satisfies `broken` and keeps `kept`. Of two, the smaller
// case.
std::optional<Case> mend(const Contract& contract, const Case& test, const Expression& broken,
                         const std::vector<const Expression*>& kept) {
  const SlotSet slots = broken.slots();
  if (const auto mended = mend_scalars(contract, test, broken, kept)) return mended;
  if (SlotSet(slots).reset(kAlphaSlot).reset(kBetaSlot).reset(kComputeUnitsSlot).none()) {
    return std::nullopt;
  }
  const Variables start = variables_of(contract, test);
  for (int64_t distance = 1; distance <= kMaxMove; ++distance) {
    std::optional<Case> best;
    for (size_t slot = 0; slot < kSlotCount; ++slot) {
      if (!slots[slot] || !is_movable(slot)) continue;
      for (const int64_t delta : {-distance, distance}) {
        Variables quick = start;
        quick[slot] += delta;
        if (!broken.holds(quick)) continue;
        const std::optional<Case> candidate = moved(contract, test, slot, delta);
        if (!candidate || (best && work(candidate->sizes) >= work(best->sizes))) continue;
        if (satisfies(contract, *candidate, broken, kept)) best = candidate;
      }
    }
    if (!best && distance == kNearMove) best = mend_alignment(contract, test, broken, kept);
    if (best) return best;
  }
  return std::nullopt;
}

}  // namespace

Variables variables_of(const Contract& contract, const Case& test) {
  Variables variables = variables_of(test.sizes);
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    variables[offset_slot(i)] = test.offsets[i];
    variables[stride_slot(i)] =
        test.strides[i] != 0 ? test.strides[i] : packed_stride(contract, test.sizes, i);
    std::ranges::copy(test.stacks[i].repeats, &variables[repeat_slot(i, 0)]);
    std::ranges::copy(test.stacks[i].strides, &variables[stack_stride_slot(i, 0)]);
  }
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    if (contract.mentioned[stack_stride_slot(i, 0)] ||
        contract.mentioned[stack_stride_slot(i, 1)]) {
      std::ranges::copy(outline(contract, variables, i).stack_strides,
                        &variables[stack_stride_slot(i, 0)]);
    }
  }
  variables[kAlphaSlot] = scalar_variable(test.alpha.value_or(contract.alpha.value));
  variables[kBetaSlot] = scalar_variable(test.beta.value_or(contract.beta.value));
  return variables;
}

Recipe recipe_of(const Contract& contract, const Case& test) {
  Recipe recipe{contract.op,
                test.sizes,
                test.data,
                test.seed,
                test.alpha.value_or(contract.alpha.value),
                test.beta.value_or(contract.beta.value),
                contract.has_bias,
                contract.mode};
  std::ranges::transform(contract.operands, recipe.types.begin(), &OperandSpec::type);
  for (size_t i = 0; i < std::min(recipe.quantisations.size(), contract.operands.size()); ++i) {
    recipe.quantisations[i] = contract.operands[i].quantisation;
  }
  recipe.claim = contract.claim;
  recipe.claim.rounding = Rounding::nearest;
  recipe.claim.finite = false;
  recipe.bias_by_row = contract.bias_by_row;
  recipe.activation = contract.activation;
  const StackSizes stack = stack_sizes(contract.op, test.sizes);
  for (size_t i = 0; i < recipe.repeats.size(); ++i) {
    for (size_t axis = 0; axis < kStackAxes; ++axis) {
      const Stacking& own = test.stacks[i];
      recipe.repeats[i][axis] = own.strides[axis] == 0 ? stack[axis] : own.repeats[axis];
    }
  }
  return recipe;
}

std::string inadmissible(const Contract& contract, const Case& test) {
  if (std::string reason = misfit_of_stack(contract, test); !reason.empty()) return reason;
  if (const double bytes = host_bytes(contract, test); bytes > double(memory_limit())) {
    return fmt::format("the case needs about {:.3g} GiB of memory, and the limit here is {:.3g}",
                       bytes * 0x1p-30, double(memory_limit()) * 0x1p-30);
  }
  return misfit(contract, test);
}

std::string misfit(const Contract& contract, const Case& test) {
  if (std::string reason = misfit_of_stack(contract, test); !reason.empty()) return reason;
  for (const std::string& reason :
       {unswept("alpha", test.alpha, contract.alpha), unswept("beta", test.beta, contract.beta)}) {
    if (!reason.empty()) return reason;
  }
  const Recipe recipe = recipe_of(contract, test);
  for (const float scalar : {recipe.alpha, recipe.beta}) {
    if (contract.claim.accumulate == Accumulate::i32 &&
        (scalar != std::floor(scalar) || std::abs(scalar) >= 0x1p31F)) {
      return "an integer kernel takes whole numbers for alpha and beta";
    }
  }
  const Variables variables = variables_of(contract, test);
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    const std::string_view operand = contract.op->operands[i];
    const int64_t packed = packed_stride(contract, test.sizes, i),
                  stride = variables[stride_slot(i)];
    if (stride < packed) return fmt::format("{}_stride is less than {}", operand, packed);
    if (stride != packed && !contract.mentioned[stride_slot(i)]) {
      return fmt::format("the kernel has no {}_stride", operand);
    }
    if (test.offsets[i] != 0 && !contract.mentioned[offset_slot(i)]) {
      return fmt::format("the kernel has no {}_offset", operand);
    }
  }
  if (std::string reason = overlap_in_stack(contract, test); !reason.empty()) return reason;
  for (const Expression& requirement : contract.requirements) {
    if (requirement.evaluate(variables) == 0) return "the kernel requires " + requirement.text();
  }
  return "";
}

Case resized(const Contract& contract, Case test, const Sizes& sizes) {
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    if (test.strides[i] == 0) continue;
    test.strides[i] += packed_stride(contract, sizes, i) - packed_stride(contract, test.sizes, i);
  }
  test.sizes = sizes;
  const StackSizes stack = stack_sizes(contract.op, sizes);
  for (Stacking& own : test.stacks) {
    std::ranges::transform(own.repeats, stack, own.repeats.begin(),
                           [](int64_t repeat, int64_t size) { return std::gcd(repeat, size); });
  }
  if (!overlap_in_stack(contract, test).empty()) {
    for (Stacking& own : test.stacks) own.strides = Stacking{}.strides;
  }
  return test;
}

std::optional<Case> nearest_admitted(const Contract& contract, Case test) {
  std::vector<Expression> conditions;
  for (const Expression& requirement : contract.requirements) {
    std::ranges::move(requirement.conjuncts(), std::back_inserter(conditions));
  }
  // Sizes are settled before the strides that follow from them.
  std::stable_partition(conditions.begin(), conditions.end(),
                        [](const Expression& e) { return (e.slots() >> kMaxSizes).none(); });
  for (size_t step = 0; step <= 4 * conditions.size(); ++step) {
    const Variables variables = variables_of(contract, test);
    const auto broken =
        std::ranges::find_if(conditions, [&](const Expression& e) { return !e.holds(variables); });
    if (broken == conditions.end()) return test;
    std::vector<const Expression*> kept;
    for (auto earlier = conditions.begin(); earlier != broken; ++earlier) kept.push_back(&*earlier);
    std::optional<Case> next = mend(contract, test, *broken, kept);
    // No one variable will do, as for m == n && n == k. Let the earlier conditions follow instead.
    if (!next && !kept.empty()) next = mend(contract, test, *broken, {});
    if (!next) {
      Sizes sizes = test.sizes;
      for (size_t i = 0; i < kMaxSizes; ++i) {
        sizes[i] = broken->slots()[i] ? 1 + sizes[i] / 16 : sizes[i];
      }
      if (sizes == test.sizes) break;
      next = resized(contract, test, sizes);
    }
    test = *next;
  }
  return std::nullopt;
}

}  // namespace ulpscope
