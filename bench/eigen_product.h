// Eigen's f32 product. Eigen fixes its vector width when it is compiled, so eigen_product.cc is
// compiled once for each width, into a namespace of its own.
#pragma once

#include <cstddef>

namespace ulpscope {

// C = A * B for a block of C. A and C are row-major; B is too, or else its transpose is.
struct EigenBlock {
  const float *a, *b;
  float* c;
  size_t m, n, k;
  size_t b_stride, c_stride;
  bool b_transposed;
};

void eigen_product_baseline(const EigenBlock& block);
void eigen_product_avx2(const EigenBlock& block);
void eigen_product_avx512(const EigenBlock& block);

}  // namespace ulpscope
