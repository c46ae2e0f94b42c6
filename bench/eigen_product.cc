#include "ulpscope/bench/eigen_product.h"

#include <Eigen/Core>

namespace ulpscope {

void ULPSCOPE_EIGEN_PRODUCT(const EigenBlock& block) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Stride = Eigen::OuterStride<>;
  using Input = Eigen::Map<const Matrix, Eigen::Unaligned, Stride>;
  const Input a(block.a, block.m, block.k, Stride(block.k));
  Eigen::Map<Matrix, Eigen::Unaligned, Stride> c(block.c, block.m, block.n, Stride(block.c_stride));
  if (block.b_transposed) {
    c.noalias() = a * Input(block.b, block.n, block.k, Stride(block.b_stride)).transpose();
  } else {
    c.noalias() = a * Input(block.b, block.k, block.n, Stride(block.b_stride));
  }
}

}  // namespace ulpscope
