// The reference's numbers beside independent ones: Eigen's and MPFR's.
#include <Eigen/Core>

#include "ulpscope/reference/product.h"
#include "ulpscope/tests/reference/exact.h"
#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

// The classic bound on a sum's relative error after so many roundings to fp64.
double gamma(size_t roundings) { return roundings * 0x1p-53 / (1 - roundings * 0x1p-53); }

Eigen::MatrixXd eigen_matrix(const MatrixView& view) {
  return Eigen::MatrixXd::Map(values_in(view.transposed()).data(), view.rows, view.cols);
}

TEST(Accuracy, AgreesWithEigen) {
  Random random(1);
  for (const Type type : kFloatTypes) {
    const Matrix a = random_matrix(Type::f32, 67, 700, Layout::rows, Data::normal, random);
    const Matrix b = random_matrix(type, 700, 131, Layout::columns, Data::normal, random);
    const Eigen::MatrixXd x = eigen_matrix(a), y = eigen_matrix(b), product = x * y;
    const Eigen::MatrixXd abs_x = x.cwiseAbs(), abs_y = y.cwiseAbs(), scale = abs_x * abs_y;
    const Eigen::MatrixXd error = eigen_matrix(multiply({a, b}, nullptr).matrix()) - product;
    // Each side may be off by the bound.
    EXPECT_TRUE((error.array().abs() <= 2 * gamma(a.cols) * scale.array()).all()) << name(type);
  }
}

TEST(Accuracy, IsWithinItsBoundOfTheExactResult) {
  Random random(2);
  for (const Type type : kFloatTypes) {
    for (const Data data : {Data::normal, Data::wide, Data::tiny}) {
      for (const size_t k : {1, 2, 3000}) {
        const Matrix a = random_matrix(Type::f32, 3, k, Layout::rows, data, random);
        const Matrix b = random_matrix(type, k, 5, Layout::rows, data, random);
        const Matrix c = random_matrix(type, 3, 5, Layout::rows, data, random);
        const Product product{a, b, c, 0.7F, -1.3F};
        const Tensor got = multiply(product, nullptr);
        for (size_t i = 0; i < got.count(); ++i) {
          const size_t row = i / b.cols, col = i % b.cols;
          Exact error(0);
          double scale = 0;
          for (size_t term = 0; term < k; ++term) {
            error.add(a.at(row, term) * b.at(term, col));
            scale += std::abs(a.at(row, term) * b.at(term, col));
          }
          error.scale(product.alpha);
          error.add(product.beta * c.at(row, col));
          error.add(-got.as<double>()[i]);
          // k - 1 additions and the final FMA round.
          ASSERT_LE(std::abs(error.rounded(MPFR_RNDA)),
                    gamma(k) * (product.alpha * scale + std::abs(product.beta * c.at(row, col))));
        }
      }
    }
  }
}

}  // namespace
}  // namespace ulpscope
