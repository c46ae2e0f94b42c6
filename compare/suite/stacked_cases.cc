#include "ulpscope/compare/suite/stacked_cases.h"

#include <algorithm>
#include <numeric>

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/suite/space.h"

namespace ulpscope {
namespace {

// In multiply-adds, as `matrix_cost` counts them: the most for a usual stack, and for a tall one.
constexpr double kStackCost = 2e7, kTallCost = 4e8;
// So many draws may miss what the contract requires before a case is left out.
constexpr uint32_t kDraws = 12;

// Each element is made, staged and judged too.
double matrix_cost(const Case& test) {
  const auto m = double(test.sizes[0]), n = double(test.sizes[1]), k = double(test.sizes[2]);
  return m * n * k + 16 * (m * k + k * n) + 64 * m * n;
}

bool takes(const Contract& contract, size_t axis) {
  return contract.mentioned[plain_sizes(contract.op) + axis];
}

// None, all, or a number between, if the size has one.
int64_t draw_repeat(int64_t size, Random random) {
  std::vector<int64_t> divisors;
  for (int64_t divisor = 2; divisor < size && divisor <= 256; ++divisor) {
    if (size % divisor == 0) divisors.push_back(divisor);
  }
  const int32_t kind = random.between(0, 5);
  if (kind < 2 || (kind > 2 && divisors.empty())) return 1;
  return kind == 2 ? size : divisors[random[0].between(0, int32_t(divisors.size()) - 1)];
}

enum class Arrangement { packed, padded, heads_outermost, heads_inside_rows, shared };

void arrange(const Contract& contract, size_t operand, Random random, Case& test) {
  const auto mentions = [&](size_t axis) {
    return contract.mentioned[stack_stride_slot(operand, axis)];
  };
  if (!mentions(0) && !mentions(1)) return;
  const Placement p = outline(contract, variables_of(contract, test), operand);
  const auto matrix = int64_t(p.stack_strides[1]), batch = int64_t(p.stack[0]),
             heads = int64_t(p.stack[1]);
  const auto gap = [&](uint32_t draw) {
    return pick(random[draw], {1, 3, 16, 64}) * int64_t(contract.operands[operand].unit());
  };
  StackSizes strides = {kPacked, kPacked};
  switch (Arrangement(random.between(0, int32_t(Arrangement::shared)))) {
    case Arrangement::packed:
      break;
    case Arrangement::padded:
      strides[1] = matrix + (mentions(1) ? gap(0) : 0);
      strides[0] = heads * strides[1] + gap(1);
      break;
    case Arrangement::heads_outermost:
      if (mentions(0) && mentions(1)) strides = {matrix, batch * matrix};
      break;
    case Arrangement::heads_inside_rows:  // As attention has them.
      if (!mentions(1) || !contract.mentioned[stride_slot(operand)] || heads == 1) break;
      strides[1] = int64_t(std::max(p.row_stride, p.col_stride));
      test.strides[operand] = heads * strides[1];
      break;
    case Arrangement::shared:
      if (operand != output_operand(contract.op)) strides[random[0].between(0, 1)] = 0;
  }
  for (size_t axis = 0; axis < kStackAxes; ++axis) {
    if (mentions(axis)) test.stacks[operand].strides[axis] = strides[axis];
  }
}

// The case with about this stack, unless the contract refuses every draw.
std::optional<Case> stacked(const Contract& contract, const Case& plain, StackSizes sizes,
                            Random random) {
  for (uint32_t draw = 0; draw < kDraws; ++draw) {
    Case test = plain;
    std::ranges::copy(sizes, &test.sizes[plain_sizes(contract.op)]);
    for (uint32_t i = 0; i < contract.operands.size(); ++i) {
      test.stacks[i] = {};
      for (uint32_t axis = 0; axis < kStackAxes; ++axis) {
        if (!contract.mentioned[repeat_slot(i, axis)]) continue;
        test.stacks[i].repeats[axis] = draw_repeat(sizes[axis], random[draw][i][axis]);
      }
      if (draw + 1 < kDraws) arrange(contract, i, random[draw][i][kStackAxes], test);
    }
    const std::optional<Case> admitted =
        draw + 1 < kDraws ? test : nearest_admitted(contract, test);
    if (admitted && misfit(contract, *admitted).empty()) return admitted;
  }
  return std::nullopt;
}

StackSizes draw_sizes(const Contract& contract, double most, Random random) {
  StackSizes sizes = {1, 1};
  const size_t first = random.between(0, 1);
  for (const size_t axis : {first, 1 - first}) {
    if (!takes(contract, axis)) continue;
    const bool may_be_one = sizes[1 - axis] != 1;
    int64_t size = may_be_one
                       ? pick(random[axis], {1, 2, 3, 4, 6})
                       : pick(random[axis], {2, 3, 4, 5, 6, 8, 9, 12, 16, 17, 32, 33, 64, 67});
    while (size > 3 - 2 * int{may_be_one} && double(size * sizes[1 - axis]) > most) {
      size = (size + 1) / 2;
    }
    sizes[axis] = size;
  }
  return sizes;
}

// Past 8 and 16 bits on each axis, and on both together.
std::vector<StackSizes> tall_stacks(const Contract& contract, Random random) {
  std::vector<StackSizes> all;
  for (const int64_t edge : {1 << 8, 1 << 10, 1 << 16}) {
    const int64_t size = edge + 4 * random[edge].between(1, 8);
    if (takes(contract, 0)) all.push_back({size, 1});
    if (takes(contract, 1)) all.push_back({1, size});
    if (takes(contract, 0) && takes(contract, 1)) all.push_back({size / 4, 4});
  }
  return all;
}

}  // namespace

std::vector<Case> stacked_cases(Suite suite, const Contract& contract, std::span<const Case> plain,
                                Random random) {
  if (!contract.op->is_stacked || (!takes(contract, 0) && !takes(contract, 1))) return {};
  std::vector<Case> cases;
  const Case* least = nullptr;
  const double scale = suite == Suite::quick ? 1 : 8;
  for (uint32_t i = 0; i < plain.size(); ++i) {
    const Case& test = plain[i];
    const double cost = matrix_cost(test);
    // Far offsets and strides are dear in a stack.
    if (std::max(std::ranges::max(test.offsets), std::ranges::max(test.strides)) > 1 << 15) {
      continue;
    }
    const bool tells_matrices_apart =
        test.data == Data::exact && test.sizes[2] > 1 && test.alpha != 0.0F;
    if (tells_matrices_apart && (least == nullptr || cost < matrix_cost(*least))) least = &test;
    // Larger matrices cost more, and so are stacked less often.
    if (random[i].fraction() * (5 + 2 * cost / (scale * kCaseCost)) > 1) continue;
    const StackSizes sizes = draw_sizes(contract, scale * kStackCost / (8 * cost), random[i][0]);
    if (const auto drawn = stacked(contract, test, sizes, random[i][1])) cases.push_back(*drawn);
  }
  for (const StackSizes& sizes : tall_stacks(contract, random)) {
    if (least == nullptr || matrix_cost(*least) * double(sizes[0] * sizes[1]) > scale * kTallCost) {
      continue;
    }
    // With a matrix of its own for each, and then as drawn.
    Case own = *least;
    std::ranges::copy(sizes, &own.sizes[plain_sizes(contract.op)]);
    if (misfit(contract, own).empty()) cases.push_back(own);
    if (const auto drawn = stacked(contract, *least, sizes, random[sizes[0]][sizes[1]])) {
      cases.push_back(*drawn);
    }
  }
  return cases;
}

}  // namespace ulpscope
