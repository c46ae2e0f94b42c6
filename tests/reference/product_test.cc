// The promise that `multiply` gives the bits of the plain loop.
#include "ulpscope/reference/product.h"

#include <fmt/format.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <bit>
#include <numeric>
#include <thread>

#include "ulpscope/tests/reference/support.h"

namespace ulpscope {
namespace {

using testing::ElementsAre;

template <class T, class Finish>
Tensor plain_loop(const Product& product, Type type, const Finish& finish) {
  const size_t m = product.a.rows, n = product.b.cols, k = product.a.cols;
  const std::vector<double> a = values_in(product.a), b = values_in(product.b.transposed());
  using Exact = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
  const auto as_term = [](double value) { return static_cast<T>(static_cast<Exact>(value)); };
  Tensor result = make_tensor(type, {m, n});
  for (size_t row = 0; row < m; ++row) {
    for (size_t col = 0; col < n; ++col) {
      T sum = 0;
      for (size_t i = 0; i < k; ++i) sum += as_term(a[row * k + i]) * as_term(b[col * k + i]);
      const T addend =
          product.beta == 0 ? 0 : as_term(product.beta) * as_term(product.c.at(row, col));
      result.as<T>()[row * n + col] = finish(as_term(product.alpha), sum, addend);
    }
  }
  return result;
}

Tensor plain_loop(const Product& product) {
  if (is_integer(product.a.type)) {
    return plain_loop<uint32_t>(product, Type::i32,
                                [](auto x, auto y, auto z) { return x * y + z; });
  }
  return plain_loop<double>(product, Type::f64, [](double x, double y, double z) {
    const double value = std::fma(x, y, z);
    return std::isnan(value) ? kNan : value;
  });
}

struct Range {
  size_t min, max;
};

template <class T>
T pick(size_t min, size_t max) {
  return static_cast<T>(*rc::gen::resize(rc::kNominalSize, rc::gen::inRange(min, max + 1)));
}

// Checks random products with sizes in these ranges, and shrinks one that fails.
void check_products(int count, Range ms, Range ns, Range ks) {
  const auto property = [&] {
    const auto m = pick<size_t>(ms.min, ms.max), n = pick<size_t>(ns.min, ns.max);
    const auto k = pick<size_t>(ks.min, ks.max);
    const bool integers = pick<size_t>(0, 3) == 3;
    const auto data = pick<Data>(0, 3);
    Random random(pick<size_t>(0, 1000));
    const auto operand = [&](size_t rows, size_t cols) {
      const Type type =
          integers ? kIntegerTypes[pick<size_t>(0, 5)] : kFloatTypes[pick<size_t>(0, 3)];
      Matrix matrix = random_matrix(type, rows, cols, pick<Layout>(0, 4), data, random);
      RC_LOG() << fmt::format("{}x{} {}, strides {} and {}\n", rows, cols, name(type),
                              matrix.row_stride, matrix.col_stride);
      return matrix;
    };
    const auto scalar = [&](float usual) {
      const float choices[] = {usual, usual, 1 - usual, integers ? -3 : -0.7F, 0x1.fffffep30F};
      return choices[pick<size_t>(0, 4)];
    };
    const Matrix a = operand(m, k), b = operand(k, n), c = operand(m, n);
    const Product product{a, b, c, scalar(1), scalar(0)};
    const Tensor wanted = plain_loop(product);
    for_each_target_and_pool([&](pthreadpool_t pool) {
      const auto result = same_bits(multiply(product, pool), wanted);
      if (!result) {
        RC_FAIL(fmt::format("{} on {} with {} threads", result.message(),
                            hwy::TargetName(hwy::SupportedTargets()), thread_count(pool)));
      }
    });
  };
  // The public `rc::check` takes its seed and count only from the environment.
  rc::detail::TestParams params;
  params.seed = count;
  params.maxSuccess = count;
  rc::detail::TestListenerAdapter silent;
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), params, silent,
                                std::unordered_map<std::string, rc::detail::Reproduce>());
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

TEST(PlainLoop, EmptyAndTiny) { check_products(600, {0, 7}, {0, 7}, {0, 7}); }
TEST(PlainLoop, PartialTiles) { check_products(500, {1, 40}, {1, 140}, {1, 70}); }
TEST(PlainLoop, LongSums) { check_products(60, {1, 14}, {1, 70}, {250, 2500}); }
TEST(PlainLoop, OneRow) { check_products(200, {1, 1}, {1, 150}, {1, 300}); }
TEST(PlainLoop, OneColumn) { check_products(100, {1, 150}, {1, 1}, {1, 300}); }
TEST(PlainLoop, VeryLongSums) { check_products(20, {1, 3}, {1, 20}, {50000, 60000}); }
TEST(PlainLoop, OneRowOnThreads) { check_products(22, {1, 1}, {1000, 5000}, {450, 600}); }
TEST(PlainLoop, FewRowsOnThreads) { check_products(24, {2, 24}, {200, 400}, {2000, 3000}); }
TEST(PlainLoop, TallOnThreads) { check_products(6, {2100, 4500}, {1, 20}, {200, 600}); }
TEST(PlainLoop, LargeOnThreads) { check_products(8, {100, 200}, {300, 600}, {300, 1300}); }

TEST(Multiply, TakesTermsInOrder) {
  const Matrix a = matrix_of(Type::f32, 2, {0x1p60, 1, -0x1p60, 0x1p60, -0x1p60, 1});
  const Matrix ones = matrix_of(Type::f32, 3, {1, 1, 1});
  EXPECT_THAT(values_in(multiply({a, ones}, nullptr).matrix()), ElementsAre(0, 1));
}

TEST(Multiply, AddsTheBiasToEveryRow) {
  const Matrix input = matrix_of(Type::f32, 2, {1, 2, 3, 4});
  const Matrix weights = matrix_of(Type::f16alt, 3, {1, 0, 0, 65536, 1, 1});
  const Matrix bias = matrix_of(Type::f16, 1, {10, 20, 30});
  EXPECT_THAT(values_in(multiply(fully_connected(input, weights, bias), nullptr).matrix()),
              ElementsAre(11, 131092, 33, 13, 262164, 37));
  EXPECT_THAT(values_in(multiply(fully_connected(input, weights), nullptr).matrix()),
              ElementsAre(1, 131072, 3, 3, 262144, 7));
}

TEST(Multiply, CallersCanShareAPool) {
  Random random(1);
  const Matrix a = random_matrix(Type::f32, 250, 250, Layout::rows, Data::normal, random);
  const Tensor wanted = plain_loop({a, a});
  const ThreadPool pool = make_thread_pool(3);
  const auto check = [&] { EXPECT_TRUE(same_bits(multiply({a, a}, pool.get()), wanted)); };
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) caller = std::jthread(check);
  parallel_for(pool.get(), 4, 1, [&](size_t, size_t) { check(); });
}

TEST(Multiply, NamesWhatIsWrong) {
  const Matrix row = matrix_of(Type::f32, 1, {1, 2}), one = matrix_of(Type::f32, 1, {1});
  const Matrix integer = matrix_of(Type::i32, 1, {1});
  const Tensor wide = multiply({one, one}, nullptr);
  const std::pair<Product, std::string> cases[] = {
      {{row, row}, "b needs 2 rows"},
      {{one, row, one, 1, 1}, "c is 1x1, but the product is 1x2"},
      {{one, row, {}, 1, 1}, "c is needed"},
      {{one, wide.matrix()}, "f64 is not supported"},
      {{one, integer}, "cannot be mixed"},
      {{integer, integer, one, 1, 1}, "cannot be mixed"},
      {{integer, integer, {}, 0.5}, "whole alpha"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { multiply(bad.first, nullptr); }, Refuses(bad.second));
  }
  EXPECT_THAT([&] { fully_connected(row, one); }, Refuses("weights need 2 columns"));
  EXPECT_THAT([&] { fully_connected(one, one, row); }, Refuses("the bias is 1x2"));
}

// Matrix by matrix, each picked from its factor by its coordinates.
Tensor plain_stack(const Product& product, const Shape& sizes,
                   const std::array<Shape, 2>& repeats) {
  const size_t m = product.rows(), n = product.b.cols, k = product.a.cols;
  const bool integers = is_integer(product.a.type);
  Shape shape = sizes;
  shape.insert(shape.end(), {m, n});
  Tensor all = make_tensor(integers ? Type::i32 : Type::f64, shape);
  const auto part = [](const MatrixView& stacked, size_t number, size_t rows) {
    const std::vector<double> values = values_in(stacked);
    const auto first = values.begin() + ptrdiff_t(number * rows * stacked.cols);
    return matrix_of(is_integer(stacked.type) ? Type::i32 : Type::f32, rows,
                     {first, first + ptrdiff_t(rows * stacked.cols)});
  };
  for (size_t q = 0; q < element_count(sizes); ++q) {
    size_t from[2] = {0, 0};
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const size_t at = q / element_count(std::span(sizes).subspan(axis + 1)) % sizes[axis];
      for (const size_t side : {0, 1}) {
        from[side] = from[side] * (sizes[axis] / repeats[side][axis]) + at / repeats[side][axis];
      }
    }
    const Tensor one = plain_loop({part(product.a, from[0], m), part(product.b, from[1], k),
                                   part(product.c, q, m), product.alpha, product.beta});
    for (size_t i = 0; i < m * n; ++i) {
      const double bias = product.bias.cols == n && product.bias.rows == 1
                              ? product.bias.at(0, i % n)
                              : product.bias.at(i / n, 0);
      if (integers) {
        all.as<int32_t>()[q * m * n + i] =
            std::max(0, int32_t(one.as<uint32_t>()[i] + uint32_t(int64_t(bias))));
      } else {
        const double sum = one.as<double>()[i] + bias;
        all.as<double>()[q * m * n + i] = sum < 0 ? sum * double(0.1F) : sum;
      }
    }
  }
  return all;
}

TEST(Stack, MatchesThePlainLoop) {
  for (size_t trial = 0; trial < 60; ++trial) {
    Random random(trial);
    const bool is_large = trial % 20 == 19;
    Shape sizes(is_large ? 1 : 1 + random() % 3);
    std::array<Shape, 2> repeats;
    Stack stack;
    for (size_t& size : sizes) {
      size = is_large ? 3 : 1 + random() % 4;
      for (Shape& own : repeats) own.push_back(std::gcd(size, 1 + random() % 4));
      stack.axes.push_back({size, {repeats[0].back(), repeats[1].back()}});
    }
    const auto side = [&] { return is_large ? 210 : 1 + random() % 19; };
    const size_t m = side(), n = side(), k = side();
    const bool integers = trial % 3 == 0;
    const auto operand = [&](size_t rows, size_t cols) {
      const Type type = integers ? kIntegerTypes[random() % 6] : kFloatTypes[random() % 4];
      return random_matrix(type, rows, cols, Layout(random() % 5), Data::normal, random);
    };
    const Matrix a = operand(stack.count(0) * m, k), b = operand(stack.count(1) * k, n);
    const Matrix c = operand(stack.count() * m, n),
                 bias = trial % 2 == 0 ? operand(1, n) : operand(m, 1);
    const Product product{
        a, b, c, -3, 2, bias, integers ? Activation::relu() : Activation::leaky_relu(0.1F), stack};
    const Tensor wanted = plain_stack(product, sizes, repeats);
    for_each_target_and_pool([&](pthreadpool_t pool) {
      EXPECT_TRUE(same_bits(multiply(product, pool), wanted)) << trial;
    });
  }
}

Tensor flushed_floats(const Product& product, pthreadpool_t pool) {
  return round_to(multiply(product, pool, Flush::yes), Type::f32, pool, Flush::yes);
}

TEST(Flush, SparesHalfSubnormalsAndKeepsSigns) {
  const Matrix large = matrix_of(Type::f32, 1, {0x1p100});
  for (const Type type : kFloatTypes) {
    const double tiny = format_of(type).min_subnormal();
    EXPECT_EQ(flushed_floats({large, matrix_of(type, 1, {tiny})}, nullptr).matrix().at(0, 0),
              tiny < 0x1p-126 ? 0 : 0x1p100 * tiny);
  }
  const Matrix a = matrix_of(Type::f32, 1, {0x1p-100}), b = matrix_of(Type::f32, 1, {-0x1p-30});
  EXPECT_EQ(flushed_floats({a, b}, nullptr).as<uint32_t>()[0], 0x80000000);
}

// Arm's flag flushes before rounding, so only x86 can serve as the witness.
#ifdef __x86_64__

// A scalar fully-connected layer, which pthreadpool runs with the processor's FTZ and DAZ set.
Tensor scalar_layer(const Matrix& input, const Matrix& weights) {
  Tensor output = make_tensor(Type::f32, {input.rows, weights.rows});
  const auto one_output = [&](size_t sample, size_t out) {
    double sum = 0;
    for (size_t i = 0; i < input.cols; ++i) {
      const volatile float x = input.at(sample, i), y = weights.at(out, i);
      sum += double(x) * y;
    }
    output.as<float>()[sample * weights.rows + out] = static_cast<float>(sum);
  };
  pthreadpool_parallelize_2d(nullptr, one_output, input.rows, weights.rows,
                             PTHREADPOOL_FLAG_DISABLE_DENORMALS);
  return output;
}

void expect_as_scalar_layer(const Matrix& input, const Matrix& weights) {
  const Tensor wanted = scalar_layer(input, weights);
  const Product product = fully_connected(input, weights);
  EXPECT_FALSE(same_bits(round_to(multiply(product, nullptr), Type::f32, nullptr), wanted));
  for_each_target_and_pool(
      [&](pthreadpool_t pool) { EXPECT_TRUE(same_bits(flushed_floats(product, pool), wanted)); });
}

TEST(Flush, MatchesTheProcessorsFlags) {
  Random random(2);
  for (const Type type : kFloatTypes) {
    for (const size_t batch : {1, 40}) {
      for (const Data data : {Data::tiny, Data::normal}) {
        Matrix input = random_matrix(Type::f32, batch, 3, Layout::rows, Data::tiny, random);
        std::ranges::copy(std::array{0x1p-127F, 0x1p-126F, -0x1p-125F},
                          input.owner.as<float>().begin());
        expect_as_scalar_layer(input, random_matrix(type, 70, 3, Layout::rows, data, random));
      }
    }
  }
}

TEST(Flush, MatchesTheProcessorJustBelowTheSmallestNormal) {
  std::vector<double> weights;
  for (int step = -8; step <= 24; ++step) weights.insert(weights.end(), {1, -step * 0x1p-27});
  expect_as_scalar_layer(matrix_of(Type::f32, 2, {0x1p-126, 0x1p-126, -0x1p-126, -0x1p-126}),
                         matrix_of(Type::f32, weights.size() / 2, weights));
}

#endif

}  // namespace
}  // namespace ulpscope
