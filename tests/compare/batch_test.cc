// Stacks, a bias and activations, through whole suites against functions with one fault each.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "ulpscope/compare/check.h"
#include "ulpscope/compare/check_function.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/suite/suite.h"
#include "ulpscope/compare/verdict/judge.h"
#include "ulpscope/reference/format.h"

namespace ulpscope {
namespace {

using testing::HasSubstr;

struct Engine {
  // The number of B's matrix along heads.
  std::function<int64_t(int64_t, int64_t)> b_head = [](int64_t head, int64_t repeat) {
    return head / repeat;
  };
  std::function<float(float, float)> finish = [](float sum, float bias) { return sum + bias; };

  void operator()(const Call& call) const {
    const int64_t m = call["m"], n = call["n"], k = call["k"], heads = call["heads"];
    const float* const bias = call.data("bias");
    for (int64_t matrix = 0; matrix < call["batch"] * heads; ++matrix) {
      const int64_t item = matrix / heads, head = matrix % heads;
      const float* a = call.data("a") + matrix * m * k;
      const float* b = call.data("b") + item * call["b_batch_stride"] +
                       b_head(head, call["b_heads_repeat"]) * call["b_heads_stride"];
      float* c = call.data("c") + matrix * m * n;
      for (int64_t i = 0; i < m; ++i, a += k, c += n) {
        std::fill_n(c, n, 0.0F);
        for (int64_t t = 0; t < k; ++t) {
          for (int64_t j = 0; j < n; ++j) c[j] += a[t] * b[t * n + j];
        }
        for (int64_t j = 0; j < n; ++j) c[j] = finish(c[j], bias == nullptr ? 0 : bias[j]);
      }
    }
  }
};

std::string reason_for(const Engine& engine, Activation activation = {}) {
  const std::string test = "gemm/m=9/n=10/k=33/batch=2/heads=6/data=exact/b_heads_repeat=2";
  return whole_reason(
      check_function(engine, {.bias = true, .activation = activation, .cases = {test}})
          .results.at(0));
}

TEST(Stack, NamesTheWrongMatrix) {
  EXPECT_EQ(reason_for({}), "");
  EXPECT_THAT(reason_for({[](auto, auto) { return 0; }}),
              HasSubstr("b is used: its index along heads is ignored"));
  EXPECT_THAT(reason_for({[](auto head, auto) { return head % 3; }}),
              HasSubstr("tile for repeat along heads"));
  EXPECT_THAT(
      reason_for({[](auto head, auto) { return head == 5 ? 1 : head / 2; }}),
      HasSubstr("only the last head; the wrong matrix of b is used: number 1 in place of 2"));
}

TEST(Activation, NamesItsFaults) {
  const auto relu = [](float sum, float bias) { return std::fmax(sum + bias, 0.0F); };
  const auto leaky = [](float sum, float bias) {
    return std::fmax(sum + bias, 0.1F * (sum + bias));
  };
  EXPECT_EQ(reason_for({.finish = relu}, Activation::relu()), "");
  EXPECT_THAT(reason_for({}, Activation::relu6()), HasSubstr("the activation is not applied"));
  EXPECT_THAT(reason_for({.finish = relu}, Activation::relu6()),
              HasSubstr("the activation is relu, not relu6"));
  EXPECT_THAT(
      reason_for({.finish = [](float sum, float bias) { return std::fmax(sum, 0.0F) + bias; }},
                 Activation::relu()),
      HasSubstr("applied before the bias is added"));
  EXPECT_THAT(reason_for({.finish = relu}), HasSubstr("pass with activation = \"relu\""));
  EXPECT_THAT(reason_for({.finish = leaky}),
              HasSubstr("pass with activation = { leaky_relu = 0.1 }"));
}

TEST(Stack, ARightFunctionPassesAWholeSuite) {
  const Engine engine{
      .finish = [](float sum, float bias) { return std::fmin(std::fmax(sum + bias, 0.0F), 6.0F); }};
  const ulpscope::Run run =
      check_function(engine, {.bias = true, .activation = Activation::relu6()});
  EXPECT_TRUE(passed(run)) << run_text(run);
  const auto has = [&](auto condition) {
    return std::ranges::any_of(run.results, [&](const Result& r) {
      return r.status == Status::pass && condition(*r.named, r.named->stacks[1]);
    });
  };
  EXPECT_TRUE(has([](const Case& c, auto&) { return c.sizes[3] > 65535; }));
  EXPECT_TRUE(has([](const Case& c, auto&) { return c.sizes[4] > 65535; }));
  EXPECT_TRUE(
      has([](const Case& c, auto& b) { return b.repeats[1] > 1 && b.repeats[1] < c.sizes[4]; }));
  EXPECT_TRUE(has([](const Case& c, auto& b) { return b.strides[0] == 0 && c.sizes[3] > 1; }));
  EXPECT_TRUE(
      has([](const Case&, auto& b) { return b.strides[0] > 0 && b.strides[0] < b.strides[1]; }));
  EXPECT_TRUE(
      has([](const Case& c, auto& b) { return b.strides[1] == c.sizes[1] * c.sizes[2] + 1; }));
}

constexpr Activation kActivations[] = {Activation::relu(), Activation::relu6(),
                                       Activation::clamp(-1.5F, 0.3F), Activation::leaky_relu(0.1F),
                                       Activation::leaky_relu(-2)};

Recipe fused_recipe(std::initializer_list<int64_t> sizes, Data data, Type type,
                    Activation activation) {
  return {.op = operation("gemm"),
          .sizes = make_sizes(sizes),
          .data = data,
          .has_bias = true,
          .types = {type, type, type, type},
          .activation = activation};
}

TEST(Activation, ExactDataLandsOnBothSidesOfEachCorner) {
  for (const Activation& activation : std::span(kActivations).first(3)) {
    for (const Type type : {Type::f32, Type::f16}) {
      for (const int64_t k : {1, 2, 33, 4096, 36864}) {
        const Problem problem = solve(
            generate(fused_recipe({16, 16, k}, Data::exact, type, activation), nullptr), nullptr);
        const auto count = [&](double low, double high) {
          return std::ranges::count_if(problem.sums.as<double>(),
                                       [&](double x) { return x > low && x < high; });
        };
        SCOPED_TRACE(option_text(activation) + " at k = " + std::to_string(k));
        EXPECT_GT(count(-INFINITY, activation.low), 0);
        EXPECT_GT(count(activation.low, activation.high), 25);
        EXPECT_EQ(count(activation.high, INFINITY) > 0, std::isfinite(activation.high));
        const Verdict verdict =
            judge(problem, {}, round_to(problem.expected, Type::f32, nullptr), nullptr);
        EXPECT_EQ(verdict.exact, 256U);
      }
    }
  }
}

// Each output in real f32 arithmetic, from factors that `cut` has been through.
Tensor fused_result(const Problem& problem, Type type, bool clamps_nans, double (*cut)(double)) {
  const Product p = as_product(problem.operands);
  const size_t m = p.rows(), n = p.b.cols, k = p.a.cols;
  Tensor got = make_tensor(type, problem.expected.shape);
  for (size_t i = 0; i < got.count(); ++i) {
    const size_t matrix = i / n / m, row = i / n % m, col = i % n;
    float sum = 0;
    for (size_t t = 0; t < k; ++t) {
      sum += float(cut(p.a.at(p.stack.source(0, matrix) * m + row, t))) *
             float(cut(p.b.at(p.stack.source(1, matrix) * k + t, col)));
    }
    sum = p.alpha * sum + (p.beta == 0 ? 0 : p.beta * float(p.c.at(i / n, col))) +
          float(p.spread_bias().at(row, col));
    if (sum < 0) sum *= p.activation.slope;
    const auto [low, high, slope] = p.activation;
    sum = clamps_nans && slope == 1 ? std::fmin(std::fmax(sum, low), high)
                                    : std::clamp(sum, low, high);
    store_bits(got.data(), type, i, encode(type, sum));
  }
  return got;
}

TEST(Activation, LegalResultsNeverFailAndGarbageNeverPasses) {
  for (uint32_t trial = 0; trial < 1500; ++trial) {
    std::mt19937 random(trial);
    const auto up_to = [&](int64_t most) { return 1 + int64_t(random() % most); };
    const Type type = std::array{Type::f32, Type::f32, Type::f16, Type::bf16}[random() % 4];
    Recipe recipe = fused_recipe(
        {up_to(6), up_to(6), up_to(trial % 8 == 0 ? 2000 : 40), up_to(2), 2 * up_to(2)},
        Data(random() % size_t(Data::index)), type, kActivations[random() % 5]);
    recipe.seed = trial;
    recipe.alpha = std::array{1.0F, 2.0F, -0.7F}[random() % 3];
    recipe.beta = std::array{0.0F, 1.0F, 1.3F}[random() % 3];
    recipe.bias_by_row = random() % 2 == 0;
    recipe.repeats[random() % 2][1] = 2;
    const Problem problem = solve(generate(recipe, nullptr), nullptr);
    const Verdict legal =
        judge(problem, {}, fused_result(problem, type, trial % 2 == 0, [](double x) { return x; }),
              nullptr);
    ASSERT_FALSE(legal.failed()) << "trial " << trial << ": " << verdict_text(legal);
    if (recipe.data != Data::normal || problem.expected.count() < 40) continue;
    ASSERT_TRUE(legal.passed()) << "trial " << trial << ": " << verdict_text(legal);
    const Tensor zeros = make_tensor(type, problem.expected.shape);
    std::ranges::fill(zeros.bytes(), std::byte{});
    ASSERT_TRUE(judge(problem, {}, zeros, nullptr).failed()) << "trial " << trial;
  }
}

TEST(Activation, ClampedOutputsHideNoInaccuracy) {
  for (const Activation& activation : kActivations) {
    // Unscaled, so that a clamp takes all but a few outputs.
    Operands operands =
        generate(fused_recipe({24, 24, 2048}, Data::normal, Type::f32, {}), nullptr);
    operands.activation = activation;
    const Problem problem = solve(operands, nullptr);
    const auto to_half = [](double x) { return decode(Type::f16, encode(Type::f16, x)); };
    const Verdict verdict =
        judge(problem, {}, fused_result(problem, Type::f32, true, to_half), nullptr);
    EXPECT_EQ(verdict.rule, Rule::accuracy) << option_text(activation);
  }
}

}  // namespace
}  // namespace ulpscope
