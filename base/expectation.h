// What a right run leaves in its memories, in terms that a program with no reference can check.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ulpscope {

struct ExpectedElement {
  size_t position;  // In the output's memory.
  double value;
  double tolerance;  // Infinite if nothing is promised.
  uint32_t bits;
};

// Bytes of a memory, counted from the start of its first guard.
struct ByteRange {
  size_t memory, from, to;
};

struct Expectation {
  std::string title;   // The kernel, the case, the driver and what went wrong.
  size_t runs = 1;     // Enough to show the failure.
  size_t seconds = 0;  // For all of them, and the build.
  size_t output = 0;   // Its memory.
  bool by_bits = false;
  std::vector<ExpectedElement> elements;  // Row by row. None if the case never ran.
  size_t cols = 1;
  std::vector<ByteRange> unchanged;     // But for the elements.
  size_t zeros_from = 0, zeros_to = 0;  // Positions of the output's padding, and its elements.
};

}  // namespace ulpscope
