// The verdict on faulty and on awkward results.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/problem/recipe.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/compare/verdict/judge.h"
#include "ulpscope/compare/verdict/location.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/reference/numbers.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/tests/compare/methods.h"

namespace ulpscope {
namespace {

using testing::HasSubstr;

TEST(Data, ExactKindsLeaveNoTolerance) {
  for (int trial = 0; trial < trials(1000); ++trial) {
    std::mt19937 random(trial);
    Recipe recipe = random_recipe(random);
    recipe.data = static_cast<Data>(random() % static_cast<int>(Data::uniform));
    if (random() % 20 == 0) recipe.sizes[2] = 36864;
    // A one-hot product is exact, but a narrow output then has to round it.
    const size_t output = output_operand(recipe.op);
    if (recipe.data != Data::exact) recipe.types[output] = Type::f32;
    // So do narrow partials and products.
    if (recipe.data != Data::exact) {
      recipe.claim = {recipe.claim.accumulate, {}, recipe.claim.inputs};
    }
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
    return Computer({}, method)(terms);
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

TEST(Verdict, LargeLegalErrorsHideNoWrongOutput) {
  // Where both factors are constant, every rounding leans the same way.
  constexpr size_t kSide = 40, kDepth = 8192;
  Operands operands = generate({operation("gemm"), make_sizes({kSide, kSide, kDepth})}, nullptr);
  for (size_t t = 0; t < kDepth; ++t) {
    for (size_t line = 20; line < 30; ++line) {
      operands.tensors[0].as<float>()[line * kDepth + t] =
          operands.tensors[1].as<float>()[t * kSide + line] = 0.1F;
    }
  }
  const Problem problem = solve(operands, nullptr);
  const Tensor got = result_of(problem, Type::f32, Computer({}, {}));
  ASSERT_TRUE(judge(problem, {}, got, nullptr).passed());
  got.as<float>()[37 * kSide + 11] += 0.01F;  // 2e-6 of S.
  const Verdict verdict = judge(problem, {}, got, nullptr);
  EXPECT_EQ(verdict.rule, Rule::accuracy);
  EXPECT_THAT(verdict.worst.at(0).index, testing::ElementsAre(37, 11));
}

TEST(Verdict, ACauseDoesNotDependOnTheProcessorsNan) {
  for (const uint32_t nan : {0xFFC0'0000U, 0x7FC0'0000U, 0x7FFF'FFFFU}) {
    const auto cause = [&](float largest) {
      Operands operands = generate({operation("gemm"), make_sizes({4, 4, 9})}, nullptr);
      std::ranges::fill(operands.tensors[1].as<float>(), largest);
      const Tensor got = make_tensor(Type::f32, {4, 4});
      std::ranges::fill(got.as<uint32_t>(), nan);
      return judge(solve(operands, nullptr), {}, got, nullptr).fault;
    };
    EXPECT_EQ(cause(70000), Fault::overflow);
    EXPECT_EQ(cause(7), Fault::c_read_or_outside);
  }
}

TEST(Verdict, AnExcusedOutputKeepsItsError) {
  Operands operands = generate({operation("gemm"), make_sizes({4, 5, 9})}, nullptr);
  operands.tensors[1].as<float>()[2] = 70000;
  const Problem problem = solve(operands, nullptr);
  const Claim claim{.inputs = Inputs::f16};
  const Verdict verdict =
      judge(problem, {claim}, result_of(problem, Type::f32, Computer(claim, {})), nullptr);
  EXPECT_THAT(verdict_text(verdict), testing::StartsWith("PASS: 16 of 20 outputs"));
  EXPECT_EQ(verdict.excused, 4U);
  EXPECT_GT(verdict.metrics.ulp.max, 1e6);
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
