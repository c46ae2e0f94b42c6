// Expand: an NCHW tensor, enlarged by whole factors.
#pragma once

#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {

inline ExpandMode mode_of(const Operands& operands) {
  return static_cast<ExpandMode>(operands.mode);
}

// The parts of its Behaviour.
std::vector<Sizes> expand_shapes(Suite suite);
std::vector<Draft> expand_drafts(Suite suite, const Contract& contract);
Design expand_design();
Cause find_expand_cause(const Problem& problem, const Bound* bound, const Tensor& got,
                        std::span<const size_t> wrong);

}  // namespace ulpscope
