// Conversions beside the formats' definitions.
#include <bit>
#include <numeric>

#include "ulpscope/reference/product.h"
#include "ulpscope/tests/reference/exact.h"
#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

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
