// The verdict, against results that this file computes in real f32 and half arithmetic.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/problem/recipe.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/compare/verdict/judge.h"
#include "ulpscope/compare/verdict/location.h"
#include "ulpscope/compare/verdict/numbers.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

using testing::HasSubstr;

// How one output is computed.
struct Method {
  size_t lanes = 1, block = SIZE_MAX;
  bool shuffled = false, fused = true, alpha_first = false, addend_first = false;
  bool flush = false, truncate_inputs = false;
};

double round_to_format(double x, const Format& format, bool truncate, bool flush) {
  if (!std::isfinite(x)) return x;
  const double step = std::ldexp(std::max(binade(x), format.min_normal()), 1 - format.precision);
  const double rounded = (truncate ? std::trunc(x / step) : std::nearbyint(x / step)) * step;
  if (std::abs(rounded) > format.max) return std::copysign(truncate ? format.max : kInfinity, x);
  return flush && std::abs(rounded) < format.min_normal() ? 0 : rounded;
}

double compute(const Terms& terms, const Claim& claim, const Method& method) {
  const auto round = [&](double x) {
    return round_to_format(x, accumulator_format(claim), claim.rounding == Rounding::truncate,
                           method.flush);
  };
  const auto input = [&](double x) {
    return round_to_format(x, kept_format(Type::f32, claim), method.truncate_inputs, method.flush);
  };
  std::vector<size_t> order(terms.size());
  std::iota(order.begin(), order.end(), 0);
  if (method.shuffled) std::ranges::shuffle(order, std::minstd_rand(7));
  const double alpha = input(terms.alpha), addend = round(input(terms.beta) * input(terms.c));
  const bool alpha_first = method.alpha_first || method.addend_first;
  std::vector<double> lanes(method.lanes);
  if (method.addend_first) lanes[0] = addend;
  double sum = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    const double a = input(terms.a[order[i]]),
                 term = (alpha_first ? round(alpha * a) : a) * input(terms.b[order[i]]);
    lanes[i % lanes.size()] = round(lanes[i % lanes.size()] + (method.fused ? term : round(term)));
    if ((i + 1) % method.block != 0 && i + 1 != order.size()) continue;
    for (double& lane : lanes) sum = round(sum + std::exchange(lane, 0));
  }
  if (!alpha_first) sum = round(alpha * sum);
  return method.addend_first ? sum : round(sum + addend);
}

Tensor result_of(const Problem& problem, Type type, const std::function<double(Terms)>& output) {
  Tensor got = make_tensor(type, problem.expected.shape);
  const size_t cols = got.shape[1];
  for (size_t i = 0; i < got.count(); ++i) {
    store_bits(got.data(), type, i,
               encode(type, output(terms_of(as_product(problem.operands), i / cols, i % cols))));
  }
  return got;
}

template <class T>
T any_of(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

Recipe random_recipe(std::mt19937& random) {
  Recipe recipe{
      any_of(random, {operation("gemm"), operation("gemm"), operation("fully_connected")})};
  const auto size = [&](int64_t most) { return 1 + int64_t(random() % most); };
  recipe.sizes = make_sizes({size(5), size(5), size(any_of(random, {4, 40, 400, 400, 4000}))});
  recipe.seed = random();
  for (Type& type : recipe.types) {
    type = any_of(random, {Type::f32, Type::f32, Type::f32, Type::f16, Type::f16alt, Type::bf16});
  }
  recipe.claim = {any_of(random, {Accumulate::f32, Accumulate::f32, Accumulate::f16}),
                  Rounding::nearest,
                  any_of(random, {Inputs::stored, Inputs::stored, Inputs::stored, Inputs::f16,
                                  Inputs::bf16, Inputs::tf32})};
  recipe.has_bias = recipe.op == operation("fully_connected");
  if (recipe.op == operation("gemm")) {
    recipe.alpha = any_of(random, {1.0F, 2.0F, -0.5F});
    recipe.beta = any_of(random, {0.0F, 1.0F, -2.0F, 0.5F});
  }
  return recipe;
}

// Set ULPSCOPE_TRIALS for a longer search.
int trials(int usual) {
  const char* const wanted = std::getenv("ULPSCOPE_TRIALS");
  return parse_number<int>(wanted != nullptr ? wanted : "").value_or(usual);
}

TEST(Verdict, NoLegalMethodFails) {
  for (int trial = 0; trial < trials(4000); ++trial) {
    std::mt19937 random(trial);
    const auto coin = [&] { return random() % 2 == 0; };
    Recipe recipe = random_recipe(random);
    recipe.data = static_cast<Data>(random() % static_cast<int>(Data::index));
    if (recipe.op == operation("gemm") && coin()) {
      recipe.alpha = any_of(random, {0.70710677F, -1e-3F, 0.0F, 517.3F});
    }
    if (recipe.op == operation("gemm") && coin())
      recipe.beta = any_of(random, {1.3247179F, -1e-3F, 517.3F});
    Claim claim = recipe.claim;
    claim.rounding = any_of(random, {Rounding::nearest, Rounding::nearest, Rounding::truncate});
    if (random() % 4 == 0) recipe.claim = {};  // Data that was not made for the claim.
    const Method method{any_of<size_t>(random, {1, 1, 2, 4, 9, 24, 64}),
                        any_of<size_t>(random, {SIZE_MAX, SIZE_MAX, 3, 16, 100}),
                        coin(),
                        coin(),
                        coin(),
                        coin(),
                        random() % 4 == 0,
                        coin()};
    const Problem problem = solve(generate(recipe, nullptr), nullptr);
    const Tensor got = result_of(problem, recipe.types[output_operand(recipe.op)],
                                 [&](const Terms& terms) { return compute(terms, claim, method); });
    const Verdict verdict = judge(problem, {claim, method.flush, method.flush}, got, nullptr);
    ASSERT_TRUE(verdict.passed()) << "trial " << trial << ", " << name(recipe.data) << ": "
                                  << explanation(verdict)
                                  << testing::PrintToString(element_lines(verdict));
  }
}

TEST(Data, ExactKindsLeaveNoTolerance) {
  for (int trial = 0; trial < trials(1000); ++trial) {
    std::mt19937 random(trial);
    Recipe recipe = random_recipe(random);
    recipe.data = static_cast<Data>(random() % static_cast<int>(Data::uniform));
    if (random() % 20 == 0) recipe.sizes[2] = 36864;
    // A one-hot product is exact, but a narrow output then has to round it.
    const size_t output = output_operand(recipe.op);
    if (recipe.data != Data::exact) recipe.types[output] = Type::f32;
    const Problem problem = solve(generate(recipe, nullptr), nullptr);
    const Verdict verdict =
        judge(problem, {recipe.claim}, round_to(problem.expected, recipe.types[output], nullptr),
              nullptr);
    ASSERT_EQ(verdict.exact, verdict.metrics.count)
        << "trial " << trial << ", " << name(recipe.data) << ", k = " << recipe.sizes[2];
    ASSERT_EQ(verdict.metrics.ulp.max, 0) << "trial " << trial;
  }
}

TEST(Data, DependsOnTheSeedAlone) {
  const ThreadPool pool = make_thread_pool(3);
  std::string all;
  for (int data = 0; data < static_cast<int>(Data::index); ++data) {
    const Recipe recipe{operation("gemm"),
                        make_sizes({301, 7, 300}),
                        static_cast<Data>(data),
                        5,
                        1,
                        1,
                        false,
                        {},
                        {Type::f32, Type::f16}};
    const Operands alone = generate(recipe, nullptr), threaded = generate(recipe, pool.get());
    for (const size_t i : {0, 1, 3}) {
      EXPECT_EQ(fingerprint(alone.tensors[i].bytes()), fingerprint(threaded.tensors[i].bytes()));
      all += fingerprint(alone.tensors[i].bytes());
    }
  }
  // Stored cases name their data by seed, so it must not change between machines or releases.
  EXPECT_EQ(fingerprint(all), "c626c9a876447727");
}

Problem gemm(std::initializer_list<int64_t> sizes, Data data, float alpha = 1, float beta = 0) {
  return solve(generate({operation("gemm"), make_sizes(sizes), data, 1, alpha, beta}, nullptr),
               nullptr);
}

Verdict judge_faulty(const Problem& problem, const std::function<void(Terms&)>& fault,
                     const Method& method = {}) {
  const Tensor got = result_of(problem, Type::f32, [&](Terms terms) {
    fault(terms);
    return compute(terms, {}, method);
  });
  return judge(problem, {}, got, nullptr, {.thorough = true});
}

void cut(Terms& terms, int bits) {
  for (double& a : terms.a) a = round_bits(a, bits, false);
  for (double& b : terms.b) b = round_bits(b, bits, false);
}

TEST(Verdict, NamesTheCause) {
  const Problem exact = gemm({6, 5, 3001}, Data::exact, 2, -2);
  const auto cause = [&](const std::function<void(Terms&)>& fault) {
    return judge_faulty(exact, fault).cause;
  };
  EXPECT_EQ(cause([](Terms& t) { t.a.back() = 0; }), "one term is lost: the last");
  EXPECT_EQ(cause([](Terms& t) { t.a[1500] *= 2; }), "one term is counted twice: k = 1500");
  EXPECT_EQ(cause([](Terms& t) { t.a.resize(2992); }),
            "the terms from k = 2992 on are lost: the last 9");
  EXPECT_EQ(cause([](Terms& t) { t.alpha = 1; }), "alpha is ignored");
  EXPECT_EQ(cause([](Terms& t) { t.beta = 1; }), "beta is ignored");
  EXPECT_EQ(cause([](Terms& t) { t.beta = 0; }), "beta * C is not added");
  EXPECT_THAT(judge_faulty(gemm({6, 5, 36864}, Data::onehot_b), [](Terms& t) { cut(t, 23); }).cause,
              HasSubstr("23 bits"));
  EXPECT_EQ(judge_faulty(gemm({9, 9, 30}, Data::subnormal), [](Terms&) {}, {.flush = true}).cause,
            "subnormals are flushed to zero");
}

TEST(Verdict, CatchesCutInputsFarInsideTheBound) {
  // On one-signed data in lanes, the cut adds less error than a plain loop makes.
  for (const Data data : {Data::normal, Data::positive}) {
    const Problem problem = gemm({13, 14, 16384}, data);
    EXPECT_TRUE(judge_faulty(problem, [](Terms&) {}).passed());
    const Verdict verdict = judge_faulty(problem, [](Terms& t) { cut(t, 11); }, {.lanes = 32});
    EXPECT_EQ(verdict.rule, Rule::accuracy) << name(data);
    EXPECT_LT(verdict.bound_used, 0.02);
    EXPECT_THAT(verdict.cause, HasSubstr("about 11 bits"));
  }
}

TEST(Verdict, ASumThatRoundsLikeACutIsLegal) {
  // Row sums of values in [1, 2): past 8192, each addition rounds its term to 11 bits.
  Operands operands =
      generate({operation("gemm"), make_sizes({256, 1, 10900}), Data::positive}, nullptr);
  for (float& a : operands.tensors[0].as<float>()) a += 1;
  std::ranges::fill(operands.tensors[1].as<float>(), 1.0F);
  const Verdict verdict = judge_faulty(solve(operands, nullptr), [](Terms&) {});
  EXPECT_TRUE(verdict.passed()) << explanation(verdict);
}

TEST(Verdict, AlternatingSignsDoNotAccuseLanes) {
  Operands operands =
      generate({operation("gemm"), make_sizes({4, 4, 20000}), Data::positive}, nullptr);
  for (size_t i = 0; i < operands.tensors[0].count(); i += 2) {
    operands.tensors[0].as<float>()[i] *= -1;
  }
  const Problem problem = solve(operands, nullptr);
  for (const size_t lanes : {1, 2, 10, 16}) {
    EXPECT_TRUE(judge_faulty(problem, [](Terms&) {}, {.lanes = lanes}).passed()) << lanes;
  }
}

TEST(Verdict, FindsOneSlightlyWrongOutput) {
  const Problem problem = gemm({300, 300, 1000}, Data::normal);
  const Tensor got = round_to(problem.expected, Type::f32, nullptr);
  got.as<float>()[123 * 300 + 45] += 2e-3F;
  const Verdict verdict = judge(problem, {}, got, make_thread_pool(2).get());
  EXPECT_EQ(verdict.rule, Rule::accuracy);
  EXPECT_THAT(verdict.worst.at(0).index, testing::ElementsAre(123, 45));
}

TEST(Verdict, BlamesNoTermThatFitsByChance) {
  const Problem problem = gemm({1, 1, 9000}, Data::normal);
  for (int step = 1; step <= 50; ++step) {
    const Tensor got = round_to(problem.expected, Type::f32, nullptr);
    got.as<float>()[0] += 4 + 0.1F * float(step);
    const Verdict verdict = judge(problem, {}, got, nullptr);
    ASSERT_FALSE(verdict.passed());
    EXPECT_THAT(verdict.cause, testing::Not(HasSubstr("term"))) << step;
  }
}

TEST(Verdict, ReportsABoundThatSaysNothing) {
  const Problem problem = gemm({2, 2, 5000}, Data::normal);
  EXPECT_EQ(
      judge(problem, {{Accumulate::f16}}, round_to(problem.expected, Type::f32, nullptr), nullptr)
          .unjudged,
      4U);
}

TEST(Location, DescribesPatterns) {
  const auto where = [](const std::function<bool(size_t, size_t)>& is_wrong) {
    std::vector<size_t> wrong;
    for (size_t i = 0; i < size_t{37} * 70; ++i) {
      if (is_wrong(i / 70, i % 70)) wrong.push_back(i);
    }
    return describe(find_pattern(wrong, {37, 70}));
  };
  EXPECT_EQ(where([](size_t r, size_t) { return r == 36; }), "only the last row");
  EXPECT_EQ(where([](size_t r, size_t c) { return r == 3 && c == 4; }), "only one element");
  EXPECT_THAT(where([](size_t, size_t c) { return c >= 64; }),
              HasSubstr("partial tile at the edge, from column 64"));
  EXPECT_THAT(where([](size_t, size_t c) { return c % 16 == 15; }),
              HasSubstr("column 15 of every 16, a tile edge"));
  EXPECT_THAT(where([](size_t r, size_t c) { return r >= 32 || c >= 64; }),
              HasSubstr("partial tiles at the edge"));
  EXPECT_EQ(where([](size_t r, size_t c) { return (r + c) % 3 == 0; }), "");
}

}  // namespace
}  // namespace ulpscope
