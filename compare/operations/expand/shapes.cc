// The suites of an expand.
#include "ulpscope/compare/suite/shapes.h"
#include "ulpscope/compare/operations/expand/expand.h"
#include "ulpscope/compare/problem/random.h"

namespace ulpscope {
namespace {

void add_expands(Suite suite, Shapes& shapes) {
  const auto small = [](uint32_t number) {
    Sizes sizes;
    for (uint32_t i = 0; i < sizes.size(); ++i) {
      sizes[i] = Random(number)[i].between(1, i == 1 ? 6 : 3);
    }
    return sizes;
  };
  shapes.add({1});
  for (size_t axis = 0; axis < 4; ++axis) {
    // One axis alone, where tile and repeat differ, and a broadcast of it.
    Sizes sizes = make_sizes({2, 3, 4, 5});
    sizes[axis + 4] = 3;
    shapes.add(sizes);
    sizes[axis] = 1;
    sizes[axis + 4] = 17;
    shapes.add(sizes);
    for (size_t i = 0; i < kEdgeCount; ++i) {
      if (suite == Suite::quick && (axis != 1 || i >= 9) && i % 4 != axis) continue;
      sizes = small(axis * kEdgeCount + i);
      sizes[axis] = edge(i);
      shapes.add(sizes);
    }
    sizes = make_sizes({1, 2, 1, 2, 1, 1, 1, 1});
    sizes[axis] = 1031;
    sizes[axis + 4] = 2;
    shapes.add(sizes);
    sizes[axis] = 3;
    sizes[axis + 4] = 1370;
    shapes.add(sizes);
  }
  // Whole and partial texels, over several copies of the channels.
  for (const int64_t c : {1, 2, 3, 4, 5, 8}) {
    for (const int64_t times : {2, 3, 4, 5}) shapes.add({2, c, 2, 3, 1, times, 1, 1 + times % 2});
  }
  shapes.add({2, 8, 16, 16, 2, 2, 2, 2});
  shapes.add({3, 19, 37, 35, 2, 2, 2, 2});
  if (suite == Suite::quick) return;
  for (uint32_t number = 1000; number < 1600; ++number) shapes.add(small(number));
  shapes.add({1, 1, 1, 65537, 1, 1, 2, 2});
  shapes.add({2, 64, 129, 127, 1, 2, 2, 2});
}

}  // namespace

std::vector<Sizes> expand_shapes(Suite suite) {
  Shapes shapes;
  if (suite != Suite::models) {
    add_expands(suite, shapes);
  } else {
    shapes.add({1, 256, 56, 56, 1, 1, 2, 2});  // Upsampling a feature map.
    shapes.add({1, 512, 1, 1, 8, 1, 28, 28});  // Broadcasting channel weights.
    shapes.add({1, 8, 512, 128, 1, 4, 1, 1});  // Sharing attention heads.
  }
  return shapes.take();
}

Design expand_design() {
  constexpr Axis kSize{1024, 6, 1 << 20}, kTimes{64, 4, 1 << 16};
  return {.axes = {kSize, kSize, kSize, kSize, kTimes, kTimes, kTimes, kTimes},
          .quick_budget = 2.5e8,
          .full_budget = 3e9,
          .data = {Data::index, Data::special}};
}

std::vector<Draft> expand_drafts(Suite suite, const Contract& /*contract*/) {
  std::vector<Draft> drafts;
  for (const Sizes& sizes : expand_shapes(suite)) {
    drafts.push_back({sizes, {Data::index, drafts.size() % 4 == 3 ? Data::normal : Data::special}});
  }
  return drafts;
}

}  // namespace ulpscope
