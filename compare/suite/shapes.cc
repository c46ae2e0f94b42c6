#include "ulpscope/compare/suite/shapes.h"

#include <algorithm>

#include "ulpscope/compare/suite/random.h"

namespace ulpscope {
namespace {

// Each size to 17, and powers of two with their neighbours. There is a prime number of them, so any
// step through the list visits them all.
constexpr int64_t kEdges[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,   10,  11,  12,  13,  14, 15,
                              16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257};
constexpr size_t kEdgeCount = std::size(kEdges);

int64_t edge(size_t i) { return kEdges[i % kEdgeCount]; }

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

// A driver may compile again for each m and n, so the quick suite has few such pairs and varies k.
void add_products(Suite suite, Shapes& shapes) {
  for (size_t i = 0; i < kEdgeCount; ++i) shapes.add({edge(i), edge(7 * i + 4), edge(12 * i + 20)});
  for (size_t i = 0; i < kEdgeCount; i += 2) {
    shapes.add({edge(i), edge(7 * i + 4), edge(5 * i + 9)});
  }
  shapes.add({1, 1, 1});
  shapes.add({1, 1, 130});
  shapes.add_each_axis(1, 67);
  shapes.add({67, 67, 67});
  // Whole tiles, where fast paths run, and whole tiles on all axes but one.
  for (const int64_t size : {16, 64, 128}) shapes.add({size, size, size});
  shapes.add_each_axis(67, 64);
  shapes.add({128, 128, 3});
  shapes.add({256, 256, 256});
  for (const int64_t size : {1025, 4099, 8200}) {
    shapes.add({size, 3, 5});
    shapes.add({5, size, 3});
  }
  for (const int64_t k : {511, 512, 513, 1023, 1024, 1025, 2049, 4096, 4099, 8193, 16385, 36864}) {
    shapes.add({k % 2 == 0 ? 4 : 3, k % 2 == 0 ? 4 : 5, k});
  }
  shapes.add({1, 67, 4100});
  shapes.add({16, 16, 36863});
  shapes.add({64, 64, 2048});
  shapes.add({67, 67, 1101});
  // Each operand past 65,536 elements, the output past 2^20, and all axes large at once.
  shapes.add_each_axis(5, 301);
  shapes.add({1031, 1029, 2});
  shapes.add({301, 301, 270});
  shapes.add({515, 517, 521});
  // A single row often has code of its own.
  shapes.add({1, 64, 256});
  shapes.add({1, 1025, 67});
  if (suite == Suite::quick) return;

  // An orthogonal array: every pair of sizes meets on every pair of axes.
  for (size_t i = 0; i < kEdgeCount; ++i) {
    for (size_t j = 0; j < kEdgeCount; ++j) shapes.add({edge(i), edge(j), edge(i + j)});
  }
  for (int64_t size = 512; size <= 65536; size *= 2) {
    for (const int64_t near : {size - 1, size, size + 1}) shapes.add_each_axis(near, 1 + near % 7);
  }
  shapes.add_each_axis(3, 2051);
  shapes.add({129, 131, 36864});
  shapes.add({1024, 1024, 1024});
  shapes.add({1031, 1033, 1039});
}

void add_layers(Shapes& shapes) {
  struct Layer {
    int64_t batch, inputs, outputs;
  };
  constexpr Layer kLayers[] = {{128, 9216, 4096},  {128, 12544, 4096},
                               {128, 4096, 4096},  {128, 4096, 1000},  // AlexNet
                               {64, 25088, 4096},                      // VGG-A
                               {128, 36864, 3072}, {128, 3072, 4096},  // OverFeat
                               {512, 14336, 4096}};  // A language model's feed-forward layer
  for (const Layer& layer : kLayers) {
    for (const int64_t batch : {int64_t{1}, layer.batch}) {
      shapes.add({batch, layer.outputs, layer.inputs});
    }
  }
  for (int64_t batch = 2; batch <= 8; ++batch) shapes.add({batch, 4096, 14336});
}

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

Names names_of(Suite) {
  static constexpr std::string_view kNames[] = {"quick", "full", "models"};
  return kNames;
}

std::vector<Sizes> remainder_shapes(bool constant_groups) {
  Shapes shapes;
  constexpr int64_t kSizes[] = {18, 19, 20, 21, 22, 23, 24, 25,  26,  27,  28, 29,
                                30, 40, 48, 56, 72, 80, 96, 100, 112, 160, 192};
  constexpr size_t kCount = std::size(kSizes);
  for (size_t i = 0; i < kCount; ++i) {
    shapes.add({kSizes[i], kSizes[(5 * i + 3) % kCount], kSizes[(9 * i + 7) % kCount]});
  }
  for (int64_t i = 0; i < 64; ++i) {
    const int64_t side = i % 2 == 0 ? 67 : 16;
    shapes.add({constant_groups ? 65 + 27 * i % 64 : side,
                constant_groups ? 65 + (45 * i + 9) % 64 : side, 65 + i});
  }
  for (int64_t k = 65; k <= 80; ++k) shapes.add({1, 67, k});
  // Each factor past 2^20 elements, and each side past what a short can index.
  shapes.add({1025, 3, 1029});
  shapes.add({5, 1025, 1031});
  shapes.add({33000, 2, 2});
  shapes.add({2, 33000, 2});
  return shapes.take();
}

std::vector<Sizes> suite_shapes(Suite suite, Op op) {
  Shapes shapes;
  if (op != Op::expand) {
    suite == Suite::models ? add_layers(shapes) : add_products(suite, shapes);
  } else if (suite != Suite::models) {
    add_expands(suite, shapes);
  } else {
    shapes.add({1, 256, 56, 56, 1, 1, 2, 2});  // Upsampling a feature map.
    shapes.add({1, 512, 1, 1, 8, 1, 28, 28});  // Broadcasting channel weights.
    shapes.add({1, 8, 512, 128, 1, 4, 1, 1});  // Sharing attention heads.
  }
  return shapes.take();
}

}  // namespace ulpscope
