// The reference for quantised factors, beside the plain loop over single codes.
#include "ulpscope/reference/quantised.h"

#include "ulpscope/reference/magnitude.h"
#include "ulpscope/reference/product.h"
#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

Tensor random_tensor(Type type, const Shape& shape, Random& random) {
  Tensor tensor = make_tensor(type, shape);
  for (size_t i = 0; i < tensor.count(); ++i) {
    // As the upper byte of a half, none of these is an infinity or a NaN.
    store_bits(tensor.data(), type, i,
               is_block(type) ? random() & 0xBF : random_bits(type, Data::normal, random));
  }
  return tensor;
}

// Two matrices each, as gemm's b.
std::vector<Tensor> factors(size_t k, size_t n, Random& random) {
  std::vector<Tensor> all;
  for (const BlockLayout& layout : kBlocks) {
    const Shape shape{2, n, k / layout.elements * layout.bytes()};
    all.push_back(
        along_k(from_blocks(random_tensor(layout.type, shape, random), layout.type), false));
  }
  const Shape groups{2, ceil_div(k, 48), n};
  for (const Type type : {Type::u4, Type::i8, Type::u16}) {
    all.push_back(from_groups(
        random_tensor(type, {2, k, n}, random),
        {random_tensor(Type::f32, groups, random), random_tensor(type, groups, random), 0, 48},
        false));
  }
  return all;
}

TEST(Quantised, SumsAreThoseOfThePlainLoopOnEveryTargetAndPool) {
  Random random(1);
  for (const Shape& shape : {Shape{1, 37, 512}, {7, 1, 256}, {29, 19, 768}}) {
    const size_t m = shape[0], n = shape[1], k = shape[2];
    const Tensor a = random_tensor(Type::f32, {2, m, k}, random);
    for (const Tensor& b : factors(k, n, random)) {
      const Quantised& own = *b.quantised;
      const Tensor wanted = make_tensor(Type::f64, {2, m, n});
      std::vector<double> sizes;
      for (size_t i = 0; i < wanted.count(); ++i) {
        const size_t line = i / (m * n) * n + i % n;
        double sum = 0, size = 0;
        for (size_t t = 0; t < k; ++t) {
          const Scales scales = own.scales_of(line, t / own.group_size());
          const double x = a.matrix().at(i / n, t), level = own.level(own.code(line, t));
          sum = std::fma(x, scales.scale * (level - scales.zero) + scales.minimum, sum);
          size +=
              std::abs(x) * (std::abs(scales.scale) * (std::abs(level) + std::abs(scales.zero)) +
                             std::abs(scales.minimum));
        }
        wanted.as<double>()[i] = sum;
        sizes.push_back(size);
      }
      const Product product{.a = a.matrix(), .b = b.matrix(), .stack = {{{2}}}};
      for_each_target_and_pool([&](pthreadpool_t pool) {
        ASSERT_TRUE(same_bits(multiply(product, pool), wanted)) << describe(own.form);
        const Tensor sums = magnitudes(product.a, product.b, pool, product.stack).sums;
        for (size_t i = 0; i < sizes.size(); ++i) {
          ASSERT_THAT(sums.matrix().at(i / n, i % n) / sizes[i],
                      testing::AllOf(testing::Ge(1), testing::Le(1.01)));
        }
      });
    }
  }
}

TEST(Quantised, ARunMayStartAnywhereInABlock) {
  Random random(2);
  for (const Tensor& b : factors(256, 3, random)) {
    const MatrixView lines = b.matrix().block(256, 0, 256, 3).transposed();
    std::vector<double> whole(256), part(77);
    lines.read_run(2, 0, whole);
    lines.read_run(2, 45, part);
    EXPECT_TRUE(std::equal(part.begin(), part.end(), whole.begin() + 45));
    EXPECT_EQ(b.matrix().at(256 + 45, 2), part[0]);
  }
}

TEST(Quantised, IntegersWithZerosAreExact) {
  const Tensor a = matrix_of(Type::u8, 1, {255, 0, 3}).owner,
               b = matrix_of(Type::i8, 3, {-128, 127, 5}).owner;
  const Tensor left = from_groups(a, {.constant_zero = 128}),
               right = from_groups(b, {.zeros = matrix_of(Type::i8, 1, {-7}).owner}, false);
  EXPECT_EQ(multiply({left.matrix(), right.matrix()}, nullptr).as<int32_t>()[0],
            127 * -121 - 128 * 134 - 125 * 12);
}

TEST(Quantised, ScalesOfAStackMayBeColumnMajor) {
  Tensor scales = matrix_of(Type::f32, 2, {1, 2, 3, 4, 5, 6}).owner;
  scales.column_major = true;
  const Tensor ones = matrix_of(Type::i8, 6, {1, 1, 1, 1, 1, 1}).owner;
  const Tensor values = from_groups({Type::i8, {2, 3, 1}, false, ones.storage}, {scales});
  EXPECT_THAT(values_in(values.matrix()), testing::ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST(Quantised, ShapesThatDoNotFitAreRefused) {
  Random random(3);
  const Tensor codes = random_tensor(Type::u4, {3, 100}, random);
  const auto scaled = [&](const Shape& shape, size_t size = 0) {
    return from_groups(codes, {.scales = random_tensor(Type::f16, shape, random), .size = size})
        .quantised->group_size();
  };
  EXPECT_EQ(scaled({3}), 100U);
  EXPECT_EQ(scaled({3, 5}), 20U);
  EXPECT_EQ(scaled({3, 7}), 16U);
  EXPECT_EQ(scaled({3, 4}, 32), 32U);
  EXPECT_THAT([&] { scaled({3, 4}); }, Refuses("may have the size 25 or 32"));
  EXPECT_THAT([&] { scaled({4, 5}); }, Refuses("must have (3, groups)"));
  EXPECT_THAT([&] { scaled({3, 6}); }, Refuses("do not make 6 groups"));
  EXPECT_THAT([&] { scaled({3, 101}); }, Refuses("do not make 101 groups"));
  EXPECT_THAT(
      [&] {
        from_blocks(random_tensor(Type::u8, {2, 19}, random), Type::q4_0);
      },
      Refuses("whole blocks of 18 bytes"));
}

}  // namespace
}  // namespace ulpscope
