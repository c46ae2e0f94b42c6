#include "ulpscope/compare/suite/form_cases.h"

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/problem/random.h"

namespace ulpscope {
namespace {

struct Between {
  int32_t low, high;
};
using Ranges = std::vector<Between>;

// One element; less than a tile; whole tiles; many turns along k; and many work-groups.
const std::vector<Ranges>& ranges_for(Op op) {
  static const std::vector<Ranges> kProducts = {{},
                                                {{2, 3}, {2, 5}, {2, 7}},
                                                {{4, 4}, {16, 16}, {16, 16}},
                                                {{2, 5}, {1, 3}, {33, 47}},
                                                {{9, 19}, {17, 35}, {3, 7}}};
  static const std::vector<Ranges> kExpands = {
      {},
      {{1, 1}, {2, 3}, {1, 2}, {2, 5}, {2, 3}, {1, 1}, {1, 1}, {2, 3}},
      {{1, 1}, {4, 4}, {2, 2}, {8, 8}, {1, 1}, {1, 1}, {2, 2}, {2, 2}},
      {{2, 2}, {5, 7}, {2, 3}, {1, 3}, {1, 1}, {2, 2}, {2, 3}, {1, 1}}};
  return op->has_times ? kExpands : kProducts;
}

}  // namespace

std::vector<Case> form_cases(const Contract& contract, uint64_t seed) {
  std::vector<Case> cases;
  for (const Ranges& ranges : ranges_for(contract.op)) {
    const Random random = Random(seed)[cases.size()];
    Case test{contract.op, make_sizes({}), contract.op->copies ? Data::index : Data::exact, seed};
    for (size_t i = 0; i < ranges.size(); ++i) {
      test.sizes[i] = random[i].between(ranges[i].low, ranges[i].high);
    }
    const bool is_plain = cases.size() % 2 == 0;
    if (contract.alpha.swept && !is_plain) test.alpha = 2;
    if (contract.beta.swept && !is_plain) test.beta = -1;
    for (size_t i = 0; i < contract.operands.size() && !is_plain; ++i) {
      if (!contract.mentioned[stride_slot(i)]) continue;
      test.offsets[i] = random[i][0].between(1, 9);
      test.strides[i] = packed_stride(contract, test.sizes, i) + random[i][1].between(1, 5);
    }
    cases.push_back(test);
  }
  return cases;
}

}  // namespace ulpscope
