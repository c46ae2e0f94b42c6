// Magnitudes beside exact sums.
#include "ulpscope/reference/magnitude.h"

#include "ulpscope/tests/reference/exact.h"
#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

void expect_rounded_up(double got, const Exact& sum) {
  EXPECT_GE(got, sum.rounded(MPFR_RNDU));
  EXPECT_LE(got, 1.01 * sum.rounded(MPFR_RNDD));
}

void expect_describes_rows(const std::vector<Line>& lines, const MatrixView& matrix) {
  ASSERT_EQ(lines.size(), matrix.rows);
  for (size_t row = 0; row < matrix.rows; ++row) {
    Line wanted;
    Exact sum(0);
    for (size_t col = 0; col < matrix.cols; ++col) {
      const double value = std::abs(matrix.at(row, col));
      wanted.finite &= std::isfinite(value);
      if (!std::isfinite(value) || value == 0) continue;
      sum.add(value);
      wanted.max = std::max(wanted.max, value);
      wanted.min = std::min(wanted.min, value);
      wanted.quantum = std::min(wanted.quantum, std::exp2(std::ilogb(value)));
      while (std::fmod(value, wanted.quantum) != 0) wanted.quantum /= 2;
    }
    expect_rounded_up(lines[row].sum, sum);
    EXPECT_THAT(lines[row], testing::FieldsAre(testing::_, wanted.max, wanted.min, wanted.quantum,
                                               wanted.finite));
  }
}

// Checks the contract on a sample of the sums, and that all of them are the same everywhere.
void expect_magnitudes(const MatrixView& a, const MatrixView& b) {
  const Magnitudes got = magnitudes(a, b, nullptr);
  expect_describes_rows(got.rows, a);
  expect_describes_rows(got.cols, b.transposed());
  for (size_t i = 0; i < got.sums.count(); i += 1 + got.sums.count() / 200) {
    const size_t row = i / b.cols, col = i % b.cols;
    Exact sum(0);
    for (size_t term = 0; term < a.cols; ++term) {
      const double value = std::abs(a.at(row, term) * b.at(term, col));
      if (std::isfinite(value)) sum.add(value);
    }
    expect_rounded_up(got.sums.matrix().at(row, col), sum);
  }
  for_each_target_and_pool([&](pthreadpool_t pool) {
    const Magnitudes again = magnitudes(a, b, pool);
    EXPECT_TRUE(same_bits(again.sums, got.sums));
    EXPECT_TRUE(again.rows == got.rows && again.cols == got.cols);
  });
}

TEST(Magnitudes, HoldOnEveryKindOfData) {
  Random random(3);
  for (int trial = 0; trial < 160; ++trial) {
    const auto size = [&](size_t most) {
      return random() % 4 == 0 ? random() % 3 : random() % most;
    };
    const auto operand = [&](size_t rows, size_t cols) {
      const Type type = kFloatTypes[random() % 4];
      const auto layout = static_cast<Layout>(random() % 5);
      return random_matrix(type, rows, cols, layout, static_cast<Data>(trial % 4), random);
    };
    const size_t m = size(20), n = size(150), k = size(600);
    SCOPED_TRACE(trial);
    const Matrix a = operand(m, k);
    expect_magnitudes(a, operand(k, n));
  }
}

TEST(Magnitudes, HoldOnThreads) {
  Random random(4);
  for (const Layout layout : {Layout::rows, Layout::columns}) {
    const Matrix b = random_matrix(Type::f16, 700, 1100, layout, Data::special, random);
    for (const size_t m : {1, 50}) {
      expect_magnitudes(random_matrix(Type::f32, m, 700, layout, Data::normal, random), b);
    }
  }
}

TEST(Magnitudes, HoldWhenEveryAdditionRoundsTheSameWay) {
  for (const size_t k : {65536, 65537, 400000}) {
    // After the leading one, a float sum loses each term, or doubles it.
    for (const double small : {0x1.ffp-25, 0x1.000002p-24}) {
      std::vector<double> terms(k, small);
      terms[0] = 1 + 0x1p-23;
      expect_magnitudes(matrix_of(Type::f32, 1, terms),
                        matrix_of(Type::f32, k, std::vector(k, 1.0)));
    }
  }
}

TEST(Magnitudes, HoldAtTheEndsOfTheFloatRange) {
  const double ends[] = {0, 0x1p-149, 0x1.004p-135,  0x1p-126, 0x1.000002p-63, 0x1.000002p-64,
                         1, 0x1p63,   0x1.fffffep63, 0x1p127,  0x1.fffffep127};
  for (const double x : ends) {
    for (const double y : ends) {
      expect_magnitudes(matrix_of(Type::f32, 1, {x}), matrix_of(Type::f32, 1, {y}));
      expect_magnitudes(matrix_of(Type::f32, 1, {x, -x, x}), matrix_of(Type::f32, 3, {y, y, y}));
    }
  }
}

}  // namespace
}  // namespace ulpscope
