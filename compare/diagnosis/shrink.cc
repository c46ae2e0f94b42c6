#include "ulpscope/compare/diagnosis/shrink.h"

#include <set>

namespace ulpscope {

Case shrink(const Contract& contract, Case failing, int budget,
            const std::function<bool(const Case&)>& fails) {
  std::set<std::string> tried{to_string(failing)};
  const auto attempt = [&](const Case& wanted) {
    const std::optional<Case> test = nearest_admitted(contract, wanted);
    if (!test || work(test->sizes) > work(failing.sizes) || budget == 0) return false;
    if (!tried.insert(to_string(*test)).second) return false;
    --budget;
    if (!fails(*test)) return false;
    failing = *test;
    return true;
  };
  const auto attempt_with = [&](auto change) {
    Case test = failing;
    change(test);
    return attempt(test);
  };
  const auto attempt_size = [&](size_t axis, int64_t size) {
    Sizes sizes = failing.sizes;
    sizes[axis] = size;
    return attempt(resized(contract, failing, sizes));
  };

  for (Case before; before != failing;) {
    before = failing;
    if (!attempt(Case{failing.op, failing.sizes, failing.data, failing.seed})) {
      attempt_with([](Case& test) { test.alpha.reset(); });
      attempt_with([](Case& test) { test.beta.reset(); });
      for (size_t i = 0; i < contract.operands.size(); ++i) {
        attempt_with([&](Case& test) { test.offsets[i] = 0; });
        attempt_with([&](Case& test) { test.strides[i] = 0; });
      }
    }
    for (size_t axis = contract.op->sizes.size(); axis-- > 0;) {
      // Faults at a tile's edge come and go with the size, so try small ones before bisecting.
      int64_t passing = 0;
      for (const int64_t size : {1, 2, 3, 4, 5, 8, 9, 16, 17}) {
        if (size >= failing.sizes[axis] || attempt_size(axis, size)) break;
        passing = size;
      }
      while (passing + 1 < failing.sizes[axis] && budget > 0) {
        const int64_t middle = (passing + failing.sizes[axis]) / 2;
        if (!attempt_size(axis, middle)) passing = middle;
      }
    }
  }
  return failing;
}

}  // namespace ulpscope
