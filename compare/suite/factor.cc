#include "ulpscope/compare/suite/factor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>
#include <utility>

namespace ulpscope {
namespace {

constexpr int64_t kLargestTile = 256;

std::vector<int64_t> draw_levels(const std::vector<int64_t>& values, Random random) {
  if (values.size() <= kMaxLevels) return values;
  std::map<std::pair<int, int64_t>, std::vector<int64_t>> classes;
  std::array<std::vector<int64_t>*, 9> current = {};
  int octave = -1;
  for (const int64_t value : values) {
    if (const auto own = int(std::bit_width(uint64_t(value))); std::exchange(octave, own) != own) {
      current = {};
    }
    const int zeros = std::countr_zero(uint64_t(value | kLargestTile));
    if (current[zeros] == nullptr) current[zeros] = &classes[{octave, zeros}];
    current[zeros]->push_back(value);
  }
  std::set<int64_t> levels;
  uint32_t number = 0;
  for (const auto& [key, members] : classes) {
    // One of the cheaper members, and one of any.
    const auto last = int32_t(members.size()) - 1;
    for (const int32_t most : {last / 4, last}) {
      levels.insert(members[random[number++].between(0, most)]);
    }
    if (members[0] <= 16) levels.insert(members.begin(), members.end());
  }
  std::vector<int64_t> sorted(levels.begin(), levels.end());
  sorted.resize(std::min(sorted.size(), kMaxLevels));
  return sorted;
}

Lottery ranges_to(int64_t largest) {
  Lottery ranges;
  ranges.add({}, 700);
  ranges.add({.high = 1}, 120);
  for (int64_t edge = 2; edge <= largest; edge *= 2) {
    // Most thresholds are at the size of a tile, or of a few.
    const int tickets = edge > 1024 ? 1 : 6;
    ranges.add({.high = edge}, tickets);
    ranges.add({.low = 2, .high = edge}, edge <= 32 ? 3 * tickets : 0);
    ranges.add({.low = edge}, 4 * tickets);
    ranges.add({.low = edge + 1}, 2 * tickets);
    ranges.add({.low = edge / 2 + 1, .high = edge}, tickets / 2);
    ranges.add({.low = edge, .high = 2 * edge - 1}, tickets / 4);
    ranges.add({.low = edge + 1, .high = 4 * edge}, tickets / 2);
    ranges.add({.low = edge, .high = 16 * edge}, tickets / 2);
  }
  return ranges;
}

Lottery tile_remainders() {
  Lottery remainders;
  remainders.add({}, 500);
  for (int64_t tile = 2; tile <= kLargestTile; tile *= 2) {
    remainders.add({.modulus = tile}, 20);
    remainders.add({.modulus = tile, .negated = true}, 20);
    remainders.add({.modulus = tile, .remainder = tile / 2}, 20);
  }
  for (const int64_t tile : {4, 8}) {
    for (const int64_t left : {int64_t{1}, tile - 1}) {
      remainders.add({.modulus = tile, .remainder = left}, 2);
    }
  }
  for (const int64_t tile : {3, 5, 6, 12, 24}) remainders.add({.modulus = tile}, 2);
  return remainders;
}

}  // namespace

void Lottery::add(const Condition& condition, int tickets) {
  if (tickets == 0) return;
  tickets_.insert(tickets_.end(), tickets, uint16_t(conditions_.size()));
  conditions_.push_back(condition);
}

Factor size_factor(const Space& space, size_t axis, Random random) {
  const Axis& row = space.axes()[axis];
  return {draw_levels(space.values(axis), random), row.weight, ranges_to(row.largest),
          tile_remainders()};
}

Factor trait_factor(int64_t count, int weight) {
  Factor factor{.weight = weight};
  factor.ranges.add({}, 1);
  factor.remainders.add({}, 1);
  for (int64_t level = 1; level <= count; ++level) {
    factor.levels.push_back(level);
    factor.ranges.add({.low = level, .high = level}, 100);
  }
  return factor;
}

}  // namespace ulpscope
