// Arithmetic on sizes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ulpscope {

using Shape = std::vector<size_t>;

constexpr size_t kMaxSizes = 8;
constexpr size_t kMaxOperands = 4;

// An operation's sizes, in the order of its row. Unused ones are 1.
using Sizes = std::array<int64_t, kMaxSizes>;

// A stack of matrices has two axes, batch and then heads.
constexpr size_t kStackAxes = 2;
using StackSizes = std::array<int64_t, kStackAxes>;

// For a stride between matrices, since zero is one that they can have.
constexpr int64_t kPacked = -1;

// Sizes from the first few, the rest being 1.
constexpr Sizes make_sizes(std::initializer_list<int64_t> leading) {
  Sizes sizes;
  sizes.fill(1);
  std::copy(leading.begin(), leading.end(), sizes.begin());
  return sizes;
}

// Multiply-adds of a product, or output elements of a copy.
constexpr double work(const Sizes& sizes) {
  double product = 1;
  for (const int64_t size : sizes) product *= double(size);
  return product;
}

constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }
constexpr size_t round_up(size_t a, size_t b) { return ceil_div(a, b) * b; }

// Of an array with these sizes along its axes.
constexpr size_t element_count(std::span<const size_t> shape) {
  size_t count = 1;
  for (const size_t size : shape) count *= size;
  return count;
}

}  // namespace ulpscope
