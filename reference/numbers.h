// Small functions of doubles, written so that plain loops over them vectorise.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "ulpscope/reference/format.h"

namespace ulpscope {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// By value, unlike std::min and std::max, so that they vectorise. They give `y` if `x` is NaN.
inline double smaller(double x, double y) { return x < y ? x : y; }
inline double larger(double x, double y) { return x > y ? x : y; }

// The largest power of two that is at most |x|, or 0.
inline double binade(double x) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(x) & 0x7FF0'0000'0000'0000);
}

// The largest power of two that divides x, which is positive. Infinity for 0.
inline double quantum(double x) {
  const auto bits = std::bit_cast<uint64_t>(x);
  const double lowest = x == binade(x) ? x : x - std::bit_cast<double>(bits & (bits - 1));
  return x == 0 ? kInfinity : lowest;
}

// x with `precision` significant bits and no limit on its exponent.
inline double round_bits(double x, int precision, bool truncate) {
  const auto bits = std::bit_cast<uint64_t>(x);
  const uint64_t unit = uint64_t{1} << (53 - precision);
  const uint64_t carry = truncate ? 0 : unit / 2 - 1 + uint64_t{(bits & unit) != 0};
  return std::bit_cast<double>((bits + carry) & -unit);
}

}  // namespace ulpscope
