// The conditions under which code takes another path, one factor of a case at a time. A library
// picks by a range of each size and by what is left after whole tiles, and by scalars and
// alignment.
#pragma once

#include <bitset>
#include <vector>

#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/suite/space.h"

namespace ulpscope {

constexpr size_t kMaxLevels = 256;
using Levels = std::bitset<kMaxLevels>;

// From `low` to `high`, leaving `remainder` of `modulus` or, if `negated`, any other.
struct Condition {
  int64_t low = 1, high = kMaxSize;
  int64_t modulus = 1, remainder = 0;
  bool negated = false;

  [[nodiscard]] bool holds(int64_t value) const {
    return value >= low && value <= high &&
           (modulus == 1 || (value % modulus == remainder) != negated);
  }
};

// Conditions to draw from. The first always holds.
class Lottery {
 public:
  // Takes a condition with the number of its tickets.
  void add(const Condition& condition, int tickets);
  [[nodiscard]] size_t draw(Random random) const {
    return tickets_[uint64_t{random.bits()} * tickets_.size() >> 32];
  }
  [[nodiscard]] const std::vector<Condition>& conditions() const { return conditions_; }

 private:
  std::vector<Condition> conditions_;
  std::vector<uint16_t> tickets_;
};

// A size, or a trait such as whether beta is zero.
struct Factor {
  std::vector<int64_t> levels;  // The values that a case may have, in order.
  int weight = 16;              // Of 16 faults, how many depend on it.
  Lottery ranges, remainders;   // Such a fault needs one of each.
};

// Its levels are drawn from each class: each power of two that a size can pass, with each that can
// divide it.
Factor size_factor(const Space& space, size_t axis, Random random);

// With levels from 1 to `count`, of which a fault needs one.
Factor trait_factor(int64_t count, int weight);

}  // namespace ulpscope
