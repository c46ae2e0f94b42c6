// Testing your own OpenCL kernel with ulpscope, on every device.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ulpscope/compare/check_kernel.h"

namespace {

TEST(Kernel, PassesTheQuickSuite) {
  const ulpscope::Run run = ulpscope::check_kernel(EXAMPLES "/my_gemm.toml");
  EXPECT_TRUE(ulpscope::passed(run)) << ulpscope::run_text(run);
}

TEST(Kernel, ABrokenOneIsDiagnosed) {
  const ulpscope::Run run =
      ulpscope::check_kernel(EXAMPLES "/broken_gemm.toml", {.cases = {"gemm/m=9/n=9/k=9"}});
  EXPECT_FALSE(ulpscope::passed(run));
  EXPECT_THAT(run.results.at(0).reason, testing::HasSubstr("one term is lost: the last"));
  EXPECT_THAT(run.results.at(0).smallest, testing::StartsWith("gemm/m=1/n=1/k=1/"));
}

}  // namespace
