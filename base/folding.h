// Operands whose offset or stride carries an index past 2^31, at the cost of their own few rows.
// The device gets a buffer of the whole extent, but the arena holds only some of its pages, side by
// side, and only those are ever filled, transferred and inspected.
#pragma once

#include <cstddef>
#include <vector>

#include "ulpscope/base/placement.h"

namespace ulpscope {

// An operand with more elements than this is never folded.
constexpr size_t kMaxFoldedElements = 1 << 20;

struct Folding {
  static constexpr size_t kPage = 4096;

  size_t extent = 0;          // Bytes of the whole buffer.
  std::vector<size_t> pages;  // In order, with the first and the last. Empty if nothing is folded.

  explicit operator bool() const { return !pages.empty(); }
  // Where a byte of the buffer, which must be on a kept page, is in the arena's copy; and back.
  [[nodiscard]] size_t folded(size_t byte) const;
  [[nodiscard]] size_t unfolded(size_t byte) const;
};

// Keeps the pages of the operand's elements, their neighbours, and the pages that a 32-bit index
// would reach in their place. Folds nothing unless the buffer is large and nearly all gaps.
Folding folding_of(const Contract& contract, const Variables& variables, size_t buffer);

// The same elements, in the arena's copy. A stack becomes one tall matrix.
Placement fold(const Placement& placement, Type type, const Folding& folding);

}  // namespace ulpscope
