// Arithmetic on sizes.
#pragma once

#include <cstddef>
#include <span>

namespace ulpscope {

constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }
constexpr size_t round_up(size_t a, size_t b) { return ceil_div(a, b) * b; }

// Of an array with these sizes along its axes.
constexpr size_t element_count(std::span<const size_t> shape) {
  size_t count = 1;
  for (const size_t size : shape) count *= size;
  return count;
}

}  // namespace ulpscope
