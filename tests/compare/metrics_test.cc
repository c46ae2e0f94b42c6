#include "ulpscope/compare/verdict/metrics.h"

#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "ulpscope/compare/check.h"
#include "ulpscope/compare/verdict/metrics_builder.h"

namespace ulpscope {
namespace {

TEST(Ulp, KnownValues) {
  struct Known {
    double got, expected;
    Type type;
    double ulp;
  };
  constexpr Known kKnown[] = {
      {0, 0, Type::f32, 0},
      {-0.0, 0, Type::f32, 0},
      {0x1p-149, 0, Type::f32, 1},
      {0x3p-149, 0x5p-149, Type::f32, -2},
      {0, 0x1p-150, Type::f32, -0.5},
      {0x1p-126, 0x1p-126 + 0x1p-149, Type::f32, -1},
      {1.5 + 0x1p-23, 1.5, Type::f32, 1},
      {1, 1 + 0x1p-25, Type::f32, -0.25},
      {1 + 0x1p-23, 1, Type::f32, 2},  // A power of two has the unit below it.
      {1 - 0x1p-24, 1, Type::f32, -1},
      {-3 - 0x1p-9, -3, Type::f16, -1},
      {0x1p-24, 0, Type::f16, 1},
      {3 + 0x1p-6, 3, Type::bf16, 1},
      {7, 4, Type::i32, 3},
      {INFINITY, FLT_MAX, Type::f32, 1},
      {INFINITY, 65504, Type::f16, 1},
      {INFINITY, 1e300, Type::f32, 0},
      {INFINITY, INFINITY, Type::f32, 0},
      {NAN, NAN, Type::f32, 0},
  };
  for (const Known& k : kKnown) {
    EXPECT_EQ(ulp_error(k.got, k.expected, k.type), k.ulp) << k.got << " for " << k.expected;
  }
  for (const auto& [got, expected] : {std::pair<double, double>{NAN, 1},
                                      {1, NAN},
                                      {1, INFINITY},
                                      {-INFINITY, INFINITY},
                                      {NAN, INFINITY},
                                      {INFINITY, NAN}}) {
    EXPECT_EQ(std::abs(ulp_error(got, expected, Type::f32)), INFINITY)
        << got << " for " << expected;
    EXPECT_EQ(relative_error(got, expected, Type::f32), INFINITY) << got << " for " << expected;
  }
}

TEST(RelativeError, KnownValues) {
  EXPECT_EQ(relative_error(-3, -4, Type::f32), 0.25);
  EXPECT_EQ(relative_error(0, 0, Type::f32), 0);
  EXPECT_EQ(relative_error(0x1p-128, 0, Type::f32), 0.25);
}

TEST(Metrics, SummariseKnownErrors) {
  // 50 outputs are exact, 40 are off by 1 ULP, 9 by 3 and one by 100.
  const std::vector<double> expected(100, 1.5);
  std::vector<double> got = expected, ulps(100);
  for (size_t i = 50; i < 100; ++i) got[i] += (i < 90 ? 1 : i < 99 ? -3 : 100) * 0x1p-23;
  MetricsBuilder first(Type::f32), second(Type::f32);
  first.add(std::span(got).first(70), expected, ulps.data());
  second.add(std::span(got).subspan(70), expected, ulps.data());
  first.merge(second);
  const Metrics metrics = first.finish();
  EXPECT_EQ(metrics.count, 100U);
  EXPECT_EQ(metrics.ulp, (Distribution{100, 1.67, std::sqrt(101.21), 0, 1, 3}));
  EXPECT_DOUBLE_EQ(metrics.relative.max, 100 * 0x1p-23 / 1.5);
  EXPECT_THAT(metrics.histogram, testing::ElementsAre(50, 0, 40, 0, 9, 0, 0, 0, 0, 1));
}

TEST(Metrics, NeverLoseANan) {
  constexpr size_t kCols = 531;  // Two whole runs and a ragged one.
  const std::vector<float> one = {1}, row(kCols, 0.3F);
  for (size_t at = 0; at < kCols; ++at) {
    std::vector<float> got = row;
    got[at] = NAN;
    const Verdict verdict = check_product(to_tensor(one, {1, 1}), to_tensor(row, {1, kCols}),
                                          to_tensor(got, {1, kCols}));
    ASSERT_EQ(verdict.rule, Rule::special) << at;
    ASSERT_EQ(verdict.metrics.ulp.max, INFINITY) << at;
    ASSERT_EQ(verdict.metrics.relative.mean, INFINITY) << at;
    ASSERT_EQ(verdict.worst.at(0).index.at(1), at);
  }
}

}  // namespace
}  // namespace ulpscope
