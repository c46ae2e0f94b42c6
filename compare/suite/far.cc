#include "ulpscope/compare/suite/far.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {
namespace {

// For a contract that takes no odd value.
constexpr int64_t kAligned = 256;

// The sizes differ from case to case, so that these cases do not run in a row. A vector often has
// code of its own, so with `is_thin` the sizes that the operand lacks are 1.
std::optional<Case> near_case(const Contract& contract, Case test, size_t operand, bool is_thin,
                              Random random) {
  SlotSet own;
  for (const Expression& length : contract.op->shapes[operand]) own |= length.slots();
  const size_t axes = plain_sizes(contract.op);
  for (uint32_t axis = 0; axis < axes; ++axis) {
    if (is_thin && !own[axis]) continue;
    test.sizes[axis] = axes > 4 ? random[axis].between(2, 3) : random[axis].between(9, 24);
  }
  return nearest_admitted(contract, test);
}

}  // namespace

std::vector<Case> far_cases(const Contract& contract, Data data, uint64_t seed, Random random) {
  std::vector<Case> cases;
  const auto keep = [&](Case test, auto field, size_t operand, int64_t wanted) {
    for (const int64_t value : {wanted, wanted / kAligned * kAligned}) {
      (test.*field)[operand] = value;
      const Variables variables = variables_of(contract, test);
      const auto holds = [&](const Expression& e) { return e.holds(variables); };
      if (std::ranges::all_of(contract.requirements, holds)) return cases.push_back(test);
    }
  };
  for (uint32_t i = 0; i < contract.operands.size(); ++i) {
    const OperandSpec& spec = contract.operands[i];
    const bool takes_offset = contract.mentioned[offset_slot(i)];
    const bool takes_stride =
        contract.mentioned[stride_slot(i)] && !spec.zero_padding && spec.blocked.empty();
    if (!contract.uses(i) || spec.image1d || !(takes_offset || takes_stride)) continue;
    const int64_t in_bytes = int64_t(0x1p31 * spec.density());
    const int64_t in_elements = int64_t{1} << 31;
    const std::set edges{in_bytes, 2 * in_bytes, in_elements, 2 * in_elements};
    for (uint32_t number = 0; number < 2 * edges.size(); ++number) {
      const int64_t edge = *std::next(edges.begin(), number / 2);
      const Random own = random[i][number];
      const std::optional<Case> near =
          near_case(contract, {contract.op, make_sizes({}), data, seed}, i, number % 2 == 1, own);
      if (!near) return cases;
      const auto elements = int64_t(element_count(operand_shape(contract.op, near->sizes, i)));
      const int64_t lines = elements / packed_stride(contract, near->sizes, i);
      if (elements > 1 << 16 || lines > 128) continue;
      // With a remainder, a row that wraps does not land on another.
      const int64_t extra = own[kMaxSizes].between(1000, 4000) | 1;
      // An offset that still fits an int leaves it to the index to pass the edge.
      const bool is_signed = edge == in_bytes || edge == in_elements;
      if (takes_offset) keep(*near, &Case::offsets, i, is_signed ? edge - 3 : edge + extra);
      if (takes_stride && lines >= 5) keep(*near, &Case::strides, i, edge / (lines - 2) + extra);
    }
  }
  return cases;
}

}  // namespace ulpscope
