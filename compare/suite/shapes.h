// What each operation's suites are built from.
#pragma once

#include <algorithm>
#include <vector>

#include "ulpscope/base/sizes.h"

namespace ulpscope {

// Each size to 17, and powers of two with their neighbours. There is a prime number of them, so any
// step through the list visits them all.
constexpr int64_t kEdges[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,   10,  11,  12,  13,  14, 15,
                              16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257};
constexpr size_t kEdgeCount = std::size(kEdges);

constexpr int64_t edge(size_t i) { return kEdges[i % kEdgeCount]; }

class Shapes {
 public:
  void add(std::initializer_list<int64_t> sizes) { add(make_sizes(sizes)); }
  void add(const Sizes& sizes) {
    if (std::ranges::count(list_, sizes) == 0) list_.push_back(sizes);
  }
  // With `odd` on each axis in turn, and `rest` on the others.
  void add_each_axis(int64_t odd, int64_t rest) {
    add({odd, rest, rest});
    add({rest, odd, rest});
    add({rest, rest, odd});
  }
  std::vector<Sizes> take() { return std::move(list_); }

 private:
  std::vector<Sizes> list_;
};

}  // namespace ulpscope
