// Testing your own matrix code with ulpscope: no expected values, and no tolerance.
#include <gtest/gtest.h>

#include <Eigen/Core>
#include <vector>

#include "ulpscope/compare/matchers.h"
#include "ulpscope/reference/parallel.h"

namespace {

TEST(Product, WithEigenMatrices) {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(33, 500), b = Eigen::MatrixXf::Random(500, 17);
  const Eigen::MatrixXf c = a.lazyProduct(b);
  EXPECT_THAT(c, ulpscope::IsProductOf(a, b));
  EXPECT_THAT(c.topRows(5), ulpscope::IsProductOf(a.topRows(5), b));  // Any expression will do.

  // Inputs that pass through half are not the product, unless that is the claim.
  const Eigen::MatrixXf cut = a.cast<Eigen::half>().cast<float>();
  const Eigen::MatrixXf rough = cut.lazyProduct(b);
  EXPECT_THAT(rough, testing::Not(ulpscope::IsProductOf(a, b)));
  EXPECT_THAT(rough, ulpscope::IsProductOf(a, b, {.claim = {.inputs = ulpscope::Inputs::f16}}));
}

TEST(Product, WithSpansAndThreads) {
  const std::vector<float> a = {1, 2, 3, 4, 5, 6}, b = {1, 0, 0, 1, 1, 1}, c = {4, 5, 10, 12};
  const ulpscope::ThreadPool pool = ulpscope::make_thread_pool();
  const ulpscope::Verdict verdict =
      ulpscope::check_product(ulpscope::to_tensor(a, {2, 3}), ulpscope::to_tensor(b, {3, 2}),
                              ulpscope::to_tensor(c, {2, 2}), {.pool = pool.get()});
  EXPECT_FALSE(verdict.passed());
  EXPECT_THAT(ulpscope::verdict_text(verdict), testing::HasSubstr("[1, 1] got 12"));
}

}  // namespace
