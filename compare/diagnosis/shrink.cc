#include "ulpscope/compare/diagnosis/shrink.h"

#include <set>

#include "ulpscope/base/stopwatch.h"

namespace ulpscope {

Case shrink(const Contract& contract, Case failing, double seconds,
            const std::function<bool(const Case&)>& fails) {
  const Stopwatch watch;
  std::set<std::string> tried{to_string(failing)};
  const auto attempt = [&](const Case& wanted) {
    if (watch.seconds() >= seconds) return false;
    const std::optional<Case> test = nearest_admitted(contract, wanted);
    if (!test || work(test->sizes) > work(failing.sizes)) return false;
    if (!tried.insert(to_string(*test)).second) return false;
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
        attempt_with([&](Case& test) { test.stacks[i].strides = Stacking{}.strides; });
        attempt_with([&](Case& test) { test.stacks[i].repeats = Stacking{}.repeats; });
      }
    }
    // Faults at a tile's edge come and go with the size, so first try small sizes, and then ever
    // larger ones with the same remainder. Those attempts are cheap, and make bisecting so too.
    Sizes passing = {};
    for (size_t axis = contract.op->sizes.size(); axis-- > 0;) {
      std::set<int64_t> sizes{1, 2, 3, 4, 5, 8, 9, 16, 17};
      for (int64_t tile = 16; tile < failing.sizes[axis]; tile *= 2) {
        sizes.insert(tile + failing.sizes[axis] % std::min<int64_t>(tile, 256));
      }
      for (const int64_t size : sizes) {
        if (size >= failing.sizes[axis] || attempt_size(axis, size)) break;
        passing[axis] = size;
      }
    }
    for (size_t axis = contract.op->sizes.size(); axis-- > 0;) {
      while (passing[axis] + 1 < failing.sizes[axis]) {
        const int64_t middle = (passing[axis] + failing.sizes[axis]) / 2;
        // `requires` may have moved the attempt back up.
        if (!attempt_size(axis, middle) || failing.sizes[axis] > middle) passing[axis] = middle;
      }
    }
  }
  return failing;
}

}  // namespace ulpscope
