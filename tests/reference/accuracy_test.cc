// The reference's numbers beside independent ones: Eigen's, MPFR's and the formats' definitions.
#include <mpfr.h>

#include <Eigen/Core>
#include <bit>
#include <numeric>

#include "ulpscope/reference/magnitude.h"
#include "ulpscope/reference/product.h"
#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

// Wide enough by default to hold any sum of products of floats exactly.
class Exact {
 public:
  explicit Exact(double value, mpfr_prec_t precision = 1024) {
    mpfr_init2(value_, precision);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Exact(const Exact&) = delete;
  Exact& operator=(const Exact&) = delete;
  ~Exact() { mpfr_clear(value_); }

  void add(double term) { mpfr_add_d(value_, value_, term, MPFR_RNDN); }
  void scale(double factor) { mpfr_mul_d(value_, value_, factor, MPFR_RNDN); }
  [[nodiscard]] double rounded(mpfr_rnd_t mode) const { return mpfr_get_d(value_, mode); }

 private:
  mpfr_t value_;
};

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

// A 16-bit pattern's value, from the definition of its format.
double defined_value(Type type, uint32_t bits) {
  const int fraction_bits = type == Type::bf16 ? 7 : 10, bias = type == Type::bf16 ? 127 : 15;
  const int exponent = (bits & 0x7FFF) >> fraction_bits, fraction = bits % (1 << fraction_bits);
  const double sign = bits & 0x8000 ? -1 : 1;
  if (exponent == 2 * bias + 1 && type != Type::f16alt) return fraction ? kNan : sign * kInfinity;
  const int significand = fraction + (exponent ? 1 << fraction_bits : 0);
  return sign * std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
}

bool identical(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

TEST(Format, EveryHalfPatternDecodesOnEveryTarget) {
  std::vector<uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  const Matrix one = matrix_of(Type::f32, 1, {1});
  for (const Type type : {Type::f16, Type::f16alt, Type::bf16}) {
    for_each_target([&] {
      std::vector<double> widened(patterns.size());
      widen(patterns.data(), type, 0, widened);
      const MatrixView row{patterns.data(), type, 1, patterns.size(), patterns.size(), 1};
      const Tensor products = multiply({one, row}, nullptr);
      for (const uint16_t bits : patterns) {
        const double wanted = defined_value(type, bits);
        ASSERT_TRUE(identical(decode(type, bits), wanted) && identical(widened[bits], wanted) &&
                    identical(products.as<double>()[bits], 0 + wanted))
            << name(type) << " " << bits;
      }
    });
  }
}

// Rounds through MPFR. Adding a number whose last bit is the smallest subnormal rounds to that.
double nearest_value(const Format& format, double value) {
  const double magnitude = std::abs(value),
               offset = magnitude < format.min_normal() ? format.min_normal() : 0;
  Exact sum(offset, format.precision);
  sum.add(magnitude);
  const double rounded = sum.rounded(MPFR_RNDN) - offset;
  if (rounded <= format.max) return std::copysign(rounded, value);
  return std::copysign(format.has_specials ? kInfinity : format.max, value);
}

TEST(Format, RoundsOnceAroundEveryMidpoint) {
  for (const Type type : kFloatTypes) {
    const Format format = format_of(type);
    std::vector<double> values = {kInfinity, -kInfinity, 1e300, -1e-300, format.max * 2};
    const uint32_t last = encode(type, format.max), step = type == Type::f32 ? last / 9973 : 1;
    for (int64_t bits = last; bits >= 0; bits -= step) {
      const double value = decode(type, bits), sign = bits % 3 ? 1 : -1;
      const int exponent = std::max(std::ilogb(value), format.min_exponent);
      const double middle = value + std::ldexp(1, exponent - format.precision);
      for (const double near : {value, middle, middle * (1 - 0x1p-40), middle * (1 + 0x1p-40)}) {
        values.push_back(sign * near);
      }
    }
    const Tensor wide = make_tensor(Type::f64, {values.size()}),
                 wanted = make_tensor(type, wide.shape);
    std::ranges::copy(values, wide.as<double>().begin());
    for (size_t i = 0; i < values.size(); ++i) {
      const uint32_t bits = encode(type, values[i]);
      ASSERT_TRUE(identical(decode(type, bits), nearest_value(format, values[i]))) << values[i];
      store_bits(wanted.data(), type, i, bits);
    }
    for_each_target(
        [&] { EXPECT_TRUE(same_bits(round_to(wide, type, nullptr), wanted)) << name(type); });
  }
}

TEST(Format, NansAreCanonicalAndIntegersWrap) {
  const std::pair<Type, uint32_t> nans[] = {
      {Type::f32, 0x7FC00000}, {Type::f16, 0x7E00}, {Type::f16alt, 0x7FFF}, {Type::bf16, 0x7FC0}};
  const float odd_nan[] = {std::bit_cast<float>(0xFF800001)};
  for (const auto& nan : nans) {
    EXPECT_EQ(encode(nan.first, -kNan), nan.second);
    for_each_target([&] {
      uint32_t bits = 0;
      narrow(odd_nan, nan.first, &bits, 0);
      EXPECT_EQ(bits, nan.second);
    });
  }
  EXPECT_EQ(encode(Type::i32, -1), 0xFFFFFFFF);
  EXPECT_EQ(encode(Type::i32, 0x1p70 + 0x1p20), 1U << 20);
  EXPECT_EQ(encode(Type::u4, 19), 3U);
  EXPECT_EQ(decode(Type::i32, 0xFFFFFFFE), -2);
}

}  // namespace
}  // namespace ulpscope
