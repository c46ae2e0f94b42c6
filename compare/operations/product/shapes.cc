// The suites of a product.
#include <algorithm>

#include "ulpscope/compare/operations/product/product.h"
#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/suite/shapes.h"

namespace ulpscope {
namespace {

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

// From here on a case's time is its arithmetic, not its overhead.
constexpr double kLargeWork = 1e7;

// Every shape gets the exact kinds, which need no luck to show a fault. The others take turns.
std::vector<Data> data_for(Suite suite, const Contract& contract, const Sizes& sizes, size_t turn) {
  const bool is_integer = contract.claim.accumulate == Accumulate::i32;
  const Data one_hot = turn % 2 == 0 ? Data::onehot_a : Data::onehot_b;
  if (suite == Suite::models) return {Data::exact, is_integer ? Data::wide : Data::normal};
  if (is_integer) {
    return {Data::exact, pick(Random(turn), {one_hot, Data::wide, Data::wide, Data::uniform})};
  }
  if (work(sizes) > 1e8) return {Data::exact, one_hot};

  constexpr Data kOthers[] = {Data::normal,  Data::special,   Data::positive,  Data::wide,
                              Data::uniform, Data::subnormal, Data::cancelling};
  std::vector<Data> kinds{Data::exact, one_hot, kOthers[turn % std::size(kOthers)]};
  if (work(sizes) > kLargeWork && suite == Suite::quick) return kinds;
  if (std::ranges::max(sizes) > 257 || turn % 3 == 0) {
    kinds.push_back(one_hot == Data::onehot_a ? Data::onehot_b : Data::onehot_a);
  }
  // Long sums show their rounding on data of one sign, and edges show on special values.
  if (sizes[2] > 1000) {
    kinds.push_back(kinds[2] == Data::positive ? Data::normal : Data::positive);
  } else if (turn % 2 == 0) {
    kinds.push_back(kOthers[(turn + 3) % std::size(kOthers)]);
  }
  if (turn % 4 == 1 && (contract.alpha.swept || contract.beta.swept)) {
    kinds.push_back(Data::scalars);
  }
  if (turn % 4 == 3 && (contract.beta.swept || contract.beta.value != 0 || contract.has_bias)) {
    kinds.push_back(Data::addend);
  }
  return kinds;
}

// More shapes, which between them leave every remainder after whole tiles. Only a kernel with
// `constant_groups` gets all those of m and n: for another, a driver may compile each pair anew.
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

// A kernel's edges along k are at whole blocks or groups, so a short k counts those, if it can.
void count_in_blocks(const Contract& contract, std::vector<Draft>& drafts) {
  constexpr double kMostWork = 3e6;
  int64_t unit = 1, step = 1;
  for (const OperandSpec& spec : contract.operands) {
    unit = std::max(unit, int64_t(spec.unit()));
    if (spec.quantisation) step = std::max({step, unit, int64_t(spec.quantisation->group)});
  }
  if (step > 1024) step = unit;  // Only the longest sums have two such groups.
  for (Draft& draft : drafts) {
    int64_t& k = draft.sizes[2];
    if (unit == 1 && (&draft - drafts.data()) % 2 == 0) continue;  // A last group may be partial.
    if (k > 257 || step == 1) {
      k = int64_t(round_up(k, step));
      continue;
    }
    const double each =
        double(draft.sizes[0] * draft.sizes[1] + 16 * draft.sizes[1]) * double(step);
    k = step * (1 + (k - 1) % std::clamp<int64_t>(int64_t(kMostWork / each),
                                                  each > kMostWork ? 1 : 3, 32768 / step + 3));
  }
}

}  // namespace

std::vector<Sizes> product_shapes(Suite suite) {
  Shapes shapes;
  suite == Suite::models ? add_layers(shapes) : add_products(suite, shapes);
  return shapes.take();
}

Design product_design() {
  using enum Data;
  // An extreme gives over 65,535 work-groups, of 32 rows or columns each.
  return {.axes = {{8192, 16, 1 << 21}, {8192, 16, 1 << 21}, {16384, 16, 1 << 20}},
          .corners = {{Suite::quick, make_sizes({1024, 1024, 1024}), true},
                      {Suite::quick, make_sizes({512, 512, 4096}), true},
                      {Suite::quick, make_sizes({256, 256, 8192}), true},
                      {Suite::quick, make_sizes({256, 256, 2048}), false},
                      {Suite::quick, make_sizes({1, 2048, 2048}), true},
                      {Suite::quick, make_sizes({2048, 1, 2048}), true},
                      {Suite::full, make_sizes({2048, 2048, 2048}), true},
                      {Suite::full, make_sizes({1024, 1024, 8192}), false}},
          .quick_budget = 1.8e9,
          .full_budget = 8e10,
          .data = {exact, onehot_a, onehot_b, normal, positive, wide, special, special, special}};
}

std::vector<Draft> product_drafts(Suite suite, const Contract& contract) {
  std::vector<Draft> drafts;
  for (const Sizes& sizes : product_shapes(suite)) {
    drafts.push_back({sizes, data_for(suite, contract, sizes, drafts.size())});
  }
  if (suite == Suite::models) return drafts;
  for (const Sizes& sizes :
       remainder_shapes(suite == Suite::full || !contract.compiles_for_shapes)) {
    drafts.push_back({sizes, {Data::exact}});
  }
  count_in_blocks(contract, drafts);
  return drafts;
}

}  // namespace ulpscope
