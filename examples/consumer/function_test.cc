// Putting your own code through a whole suite, with no OpenCL: guards, poison, odd strides, and a
// diagnosis of whatever fails.
#include <cblas.h>
#include <gtest/gtest.h>

#include "ulpscope/compare/matchers.h"

namespace {

using testing::HasSubstr;
using ulpscope::Call;

// Sums the first `terms` terms of each output.
void multiply(const Call& call, int64_t terms) {
  const int64_t m = call["m"], n = call["n"], k = call["k"];
  const float *a = call.data("a"), *b = call.data("b");
  float* c = call.data("c");
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = 0; j < n; ++j) c[i * n + j] = 0;
    for (int64_t t = 0; t < terms; ++t) {
      for (int64_t j = 0; j < n; ++j) c[i * n + j] += a[i * k + t] * b[t * n + j];
    }
  }
}

void my_gemm(const Call& call) { multiply(call, call["k"]); }

// It asks for the scalars and the strides, so those are tested too.
void blas_gemm(const Call& call) {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, call["m"], call["n"], call["k"],
              call.alpha(), call.data("a"), call["a_stride"], call.data("b"), call["b_stride"],
              call.beta(), call.data("c"), call["c_stride"]);
}

TEST(Function, AHandWrittenLoop) { EXPECT_THAT(my_gemm, ulpscope::PassesSuite()); }

TEST(Function, Blas) { EXPECT_THAT(blas_gemm, ulpscope::PassesSuite()); }

TEST(Function, ABrokenOneIsDiagnosed) {
  const auto no_remainder = [](const Call& call) { multiply(call, call["k"] / 4 * 4); };
  const ulpscope::Run run = ulpscope::check_function(no_remainder, {.cases = {"gemm/m=9/n=9/k=9"}});
  EXPECT_FALSE(ulpscope::passed(run));
  EXPECT_THAT(run.results.at(0).reason, HasSubstr("one term is lost: the last"));
  EXPECT_THAT(run.results.at(0).smallest, HasSubstr("gemm/m=1/n=1/k=1/"));
}

}  // namespace
