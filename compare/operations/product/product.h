// Products: gemm and fully_connected. Their sizes are m, n and k in that order, which for a layer
// are batch, outputs and inputs. Their operands are the two factors, the bias and the output.
#pragma once

#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {

// Whether the second factor is stored n by k.
inline bool transposes_b(Op op) { return has_k_last(op, 1); }

// The parts of their Behaviour.
Tensor product_input(const Recipe& recipe, size_t operand, pthreadpool_t pool);
std::vector<Sizes> product_shapes(Suite suite);
std::vector<Draft> product_drafts(Suite suite, const Contract& contract);
Design product_design();
Cause find_product_cause(const Problem& problem, const Bound* bound, const Tensor& got,
                         std::span<const size_t> wrong);

}  // namespace ulpscope
