// Other ways to get the reference's result. Each starts from the same stored operands, and
// allocates what it needs as the reference does. A is row-major, and B dense in either order.
#pragma once

#include <pthreadpool.h>

#include <string>

#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// One in-order fp64 sum for each output, from f32 or f16 weights.
Tensor scalar_product(const MatrixView& a, const MatrixView& b, pthreadpool_t pool);

// Each thread takes a slice of the result. Floating-point operands are widened first; i32 are not.
Tensor eigen_product(const MatrixView& a, const MatrixView& b, pthreadpool_t pool);

#ifdef ULPSCOPE_HAVE_OPENBLAS
// Gives OpenBLAS as many threads of its own as the pool has, and returns its version and kernels.
std::string start_openblas(pthreadpool_t pool);

// Widens on the pool, then calls dgemm, or dgemv for one row.
Tensor openblas_product(const MatrixView& a, const MatrixView& b, pthreadpool_t pool);
#endif

}  // namespace ulpscope
