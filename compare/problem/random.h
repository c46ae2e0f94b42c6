// Random numbers as a function of position, from integer arithmetic alone, so that any part of an
// array can be made on any thread and any machine with the same result.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace ulpscope {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(mix(mix(uint32_t(seed)) + uint32_t(seed >> 32) + 1)) {}

  // An independent stream for each index.
  Random operator[](uint32_t index) const {
    Random next = *this;
    next.state_ = mix(state_ + (index + 1) * 0x9E3779B9U);
    return next;
  }

  [[nodiscard]] uint32_t bits() const { return state_; }
  // In [0, 1).
  [[nodiscard]] double fraction() const { return int32_t(state_ >> 1) * 0x1p-31; }
  // From `low` to `high`, both included.
  [[nodiscard]] int32_t between(int32_t low, int32_t high) const {
    return low + int32_t(fraction() * (double(high) - low + 1));
  }
  [[nodiscard]] double sign() const { return 1 - 2 * int32_t(state_ & 1); }

  // Near normal, with variance 1: the sum of four uniform numbers, smoothed to fill a significand.
  [[nodiscard]] double normal() const {
    const uint32_t other = (*this)[0].bits();
    const auto sum = int32_t((state_ >> 16) + (state_ & 0xFFFF) + (other >> 16) + (other & 0xFFFF));
    return (sum - 131070.5 + (*this)[1].fraction()) * (1.7320508075688772 / 65536);
  }

 private:
  // MurmurHash3's finalising constants.
  static uint32_t mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x85EBCA6BU;
    x = (x ^ x >> 13) * 0xC2B2AE35U;
    return x ^ x >> 16;
  }

  uint32_t state_;
};

template <class T>
T pick(Random random, std::initializer_list<T> choices) {
  return choices.begin()[random.between(0, int32_t(choices.size()) - 1)];
}

}  // namespace ulpscope
