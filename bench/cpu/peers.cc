#include "ulpscope/bench/cpu/peers.h"

// GCC 12 warns about its own AVX-512 intrinsics once Eigen inlines them.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <Eigen/Core>

#ifdef ULPSCOPE_HAVE_OPENBLAS
#include <cblas.h>
#endif

#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// An equal share of `count` for each thread, unless the product is too small to repay waking them.
size_t share(size_t count, const MatrixView& a, const MatrixView& b, pthreadpool_t pool) {
  return a.rows * a.cols * b.cols < 1 << 21 ? count : ceil_div(count, thread_count(pool));
}

template <class Weight>
void scalar_loop(const MatrixView& a, const MatrixView& b, double* out, pthreadpool_t pool) {
  const auto* x = static_cast<const float*>(a.data);
  const auto* y = static_cast<const Weight*>(b.data);
  const size_t count = a.rows * b.cols;
  parallel_for(pool, count, share(count, a, b, pool), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const size_t row = i / b.cols, col = i % b.cols;
      double sum = 0;
      for (size_t term = 0; term < a.cols; ++term) {
        sum += double{x[a.index(row, term)]} * static_cast<float>(y[b.index(term, col)]);
      }
      out[i] = sum;
    }
  });
}

Tensor widened(const MatrixView& matrix, pthreadpool_t pool) {
  Tensor wide = make_tensor(Type::f64, {matrix.rows, matrix.cols});
  wide.column_major = matrix.col_stride != 1;
  parallel_for(pool, wide.count(), 1 << 19, [&](size_t begin, size_t end) {
    widen(matrix.data, matrix.type, begin, wide.as<double>().subspan(begin, end - begin));
  });
  return wide;
}

template <class T, int kOrderOfB>
Tensor eigen_slices(const MatrixView& a, const MatrixView& b, pthreadpool_t pool) {
  using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using B = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, kOrderOfB>;
  Tensor result = make_tensor(a.type, {a.rows, b.cols});
  const auto x = Rows::Map(static_cast<const T*>(a.data), a.rows, a.cols);
  const auto y = B::Map(static_cast<const T*>(b.data), b.rows, b.cols);
  auto out = Rows::Map(result.as<T>().data(), a.rows, b.cols);
  const bool tall = a.rows > b.cols;
  const size_t count = tall ? a.rows : b.cols;
  parallel_for(pool, count, share(count, a, b, pool), [&](size_t begin, size_t end) {
    const size_t row = tall ? begin : 0, rows = tall ? end - begin : a.rows;
    const size_t col = tall ? 0 : begin, cols = tall ? b.cols : end - begin;
    out.block(row, col, rows, cols).noalias() = x.middleRows(row, rows) * y.middleCols(col, cols);
  });
  return result;
}

}  // namespace

Tensor scalar_product(const MatrixView& a, const MatrixView& b, pthreadpool_t pool) {
  Tensor result = make_tensor(Type::f64, {a.rows, b.cols});
  const auto loop = b.type == Type::f16 ? scalar_loop<Eigen::half> : scalar_loop<float>;
  loop(a, b, result.as<double>().data(), pool);
  return result;
}

Tensor eigen_product(const MatrixView& a, const MatrixView& b, pthreadpool_t pool) {
  if (a.type == Type::i32) return eigen_slices<int32_t, Eigen::RowMajor>(a, b, pool);
  const Tensor x = widened(a, pool), y = widened(b, pool);
  const auto slices = y.column_major ? eigen_slices<double, Eigen::ColMajor>
                                     : eigen_slices<double, Eigen::RowMajor>;
  return slices(x.matrix(), y.matrix(), pool);
}

#ifdef ULPSCOPE_HAVE_OPENBLAS

std::string start_openblas(pthreadpool_t pool) {
  openblas_set_num_threads(thread_count(pool));
  return openblas_get_config();
}

Tensor openblas_product(const MatrixView& a, const MatrixView& b, pthreadpool_t pool) {
  const Tensor wide_a = widened(a, pool), wide_b = widened(b, pool);
  Tensor result = make_tensor(Type::f64, {a.rows, b.cols});
  const double *x = wide_a.as<double>().data(), *y = wide_b.as<double>().data();
  double* out = result.as<double>().data();
  const blasint m = a.rows, n = b.cols, k = a.cols, y_stride = wide_b.column_major ? k : n;
  if (m == 1) {
    cblas_dgemv(wide_b.column_major ? CblasColMajor : CblasRowMajor, CblasTrans, k, n, 1, y,
                y_stride, x, 1, 0, out, 1);
  } else {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, wide_b.column_major ? CblasTrans : CblasNoTrans, m, n,
                k, 1, x, k, y, y_stride, 0, out, n);
  }
  return result;
}

#endif

}  // namespace ulpscope
