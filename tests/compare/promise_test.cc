// The verdict's promises, over every claim, type and kind of data.
#include <gmock/gmock.h>

#include "ulpscope/compare/verdict/judge.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/tests/compare/methods.h"

namespace ulpscope {
namespace {

struct Scene {
  Recipe recipe;
  Arithmetic arithmetic;

  [[nodiscard]] Type output() const { return recipe.types[output_operand(recipe.op)]; }
  [[nodiscard]] std::string text(int trial) const {
    return testing::PrintToString(std::tuple(trial, std::string(name(recipe.data)), recipe.sizes[2],
                                             describe(arithmetic.claim), arithmetic.flush_f32));
  }
};

Scene random_scene(std::mt19937& random) {
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  Recipe recipe = random_recipe(random);
  recipe.data = static_cast<Data>(random() % static_cast<int>(Data::index));
  if (one_in(40)) recipe.sizes[2] = any_of(random, {8192, 20001, 32768});
  if (recipe.op->has_scalars && one_in(2)) {
    recipe.alpha = any_of(random, {0.70710677F, -1e-3F, 0.0F, 517.3F});
  }
  if (recipe.op->has_scalars && one_in(2)) {
    recipe.beta = any_of(random, {1.3247179F, -1e-3F, 517.3F});
  }
  const bool flush = one_in(4);
  Arithmetic arithmetic{recipe.claim, flush, flush};
  arithmetic.claim.rounding = any_of(
      random, {Rounding::nearest, Rounding::nearest, Rounding::truncate, Rounding::toward_zero});
  arithmetic.claim.finite = one_in(10);
  if (one_in(4)) recipe.claim = {};  // Data that was not made for the claim.
  if (recipe.op->has_scalars && one_in(3)) {
    recipe.has_bias = true;
    recipe.bias_by_row = one_in(2);
  }
  if (one_in(4)) {
    recipe.activation =
        any_of(random, {Activation::relu(), Activation::relu6(), Activation::clamp(-1.5F, 0.3F),
                        Activation::leaky_relu(0.1F)});
  }
  return {recipe, arithmetic};
}

Method random_method(std::mt19937& random, const Arithmetic& arithmetic) {
  const auto coin = [&] { return random() % 2 == 0; };
  Method method{any_of<size_t>(random, {1, 1, 2, 4, 9, 24, 64}),
                any_of<size_t>(random, {SIZE_MAX, SIZE_MAX, 3, 16, 100}),
                coin(),
                coin(),
                coin(),
                coin(),
                arithmetic.flush_f32,
                coin(),
                any_of<size_t>(random, {1, 1, 2, 5, 12, kMaxParts}),
                coin()};
  if (arithmetic.claim.rounding != Rounding::nearest) {
    method.core = any_of(random, {TensorCore{}, kVolta, kTuring, kAmpere, kHopper});
  }
  return method;
}

Tensor legal_result(const Problem& problem, const Scene& scene, std::mt19937& random) {
  return result_of(problem, scene.output(),
                   Computer(scene.arithmetic.claim, random_method(random, scene.arithmetic)));
}

TEST(Promise, NoLegalMethodFails) {
  int passes = 0;
  const int count = trials(4000);
  for (int trial = 0; trial < count; ++trial) {
    std::mt19937 random(trial);
    const Scene scene = random_scene(random);
    const Problem problem = solve(generate(scene.recipe, nullptr), nullptr);
    const Tensor got = legal_result(problem, scene, random);
    const Verdict verdict = judge(problem, scene.arithmetic, got, nullptr);
    EXPECT_FALSE(verdict.failed()) << scene.text(trial) << explanation(verdict)
                                   << testing::PrintToString(element_lines(verdict));
    passes += int{verdict.passed()};
  }
  RecordProperty("passes", passes);
  EXPECT_GT(passes, 0.8 * count);  // The rest are inconclusive.
}

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.count());
  widen(tensor.data(), tensor.type, 0, values);
  return values;
}

Tensor tensor_of(const std::vector<double>& values, Type type, const Shape& shape) {
  Tensor tensor = make_tensor(type, shape);
  for (size_t i = 0; i < values.size(); ++i) {
    store_bits(tensor.data(), type, i, encode(type, values[i]));
  }
  return tensor;
}

// Zeros are right where all underflows, and shuffling changes nothing where all is alike.
bool is_mostly_wrong(const std::vector<double>& values, const std::vector<double>& right) {
  size_t numbers = 0, wrong = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (right[i] == 0 || !std::isfinite(right[i])) continue;
    ++numbers;
    wrong += size_t{!(std::abs(values[i] - right[i]) <= std::abs(right[i]) / 256)};
  }
  return 2 * wrong > numbers && wrong > 4;
}

TEST(Promise, GarbageNeverPasses) {
  int judged = 0, failures = 0;
  const int count = trials(4000) / 4;
  for (int trial = 0; trial < count; ++trial) {
    std::mt19937 random(trial);
    Scene scene = random_scene(random);
    scene.recipe.sizes[0] += 5;
    scene.recipe.sizes[1] += 5;
    const Problem problem = solve(generate(scene.recipe, nullptr), nullptr);
    const std::vector<double> right =
        values_of(round_to(problem.expected, scene.output(), nullptr));
    std::vector<double> negated = right, shuffled = right;
    for (double& value : negated) value = -value;
    std::ranges::shuffle(shuffled, random);
    ++scene.recipe.seed;
    const std::pair<const char*, std::vector<double>> garbage[] = {
        {"zeros", std::vector(right.size(), 0.0)},
        {"NaNs", std::vector<double>(right.size(), NAN)},
        {"negated", negated},
        {"shuffled", shuffled},
        {"unrelated", values_of(reference_result(generate(scene.recipe, nullptr), nullptr))}};
    for (const auto& [kind, values] : garbage) {
      const Tensor got = tensor_of(values, scene.output(), problem.expected.shape);
      if (!is_mostly_wrong(values_of(got), right)) continue;
      const Verdict verdict = judge(problem, scene.arithmetic, got, nullptr);
      EXPECT_FALSE(verdict.passed()) << kind << scene.text(trial) << verdict_text(verdict);
      ++judged;
      failures += int{verdict.failed()};
    }
  }
  RecordProperty("judged", judged);
  RecordProperty("failures", failures);
  EXPECT_GT(judged, 4 * count);
  EXPECT_GT(failures, 0.9 * judged);  // The rest are inconclusive.
}

TEST(Promise, AFaultOfTheDetectableSizeIsCaught) {
  int tried = 0;
  const int count = trials(4000) / 8;
  for (int trial = 0; trial < count; ++trial) {
    std::mt19937 random(trial);
    const Scene scene = random_scene(random);
    const Problem problem = solve(generate(scene.recipe, nullptr), nullptr);
    const Tensor got = legal_result(problem, scene, random);
    const Verdict verdict = judge(problem, scene.arithmetic, got, nullptr, {.thorough = true});
    EXPECT_EQ(verdict.rule, judge(problem, scene.arithmetic, got, nullptr).rule)
        << scene.text(trial);
    if (!verdict.passed() || verdict.detectable == 0) continue;
    const Bound bound(problem, scene.arithmetic, got.type);
    std::vector<double> values = values_of(got);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] += any_of(random, {-1, 1}) * verdict.detectable *
                   bound.at(i / got.shape[1], i % got.shape[1]).scale;
    }
    EXPECT_FALSE(
        judge(problem, scene.arithmetic, tensor_of(values, got.type, got.shape), nullptr).passed())
        << scene.text(trial) << verdict_text(verdict);
    ++tried;
  }
  EXPECT_GT(tried, count / 2);
}

TEST(Promise, TensorCoresHideNoNarrowResult) {
  const Claim claim{.rounding = Rounding::truncate};
  for (const Data data : {Data::normal, Data::positive}) {
    Recipe recipe{operation("gemm"), make_sizes({8, 8, 32768}), data};
    recipe.types[0] = recipe.types[1] = Type::f16;
    const Problem problem = solve(generate(recipe, nullptr), nullptr);
    const Tensor got = result_of(problem, Type::f32, Computer(claim, {.core = kHopper}));
    EXPECT_TRUE(judge(problem, {claim}, got, nullptr).passed()) << name(data);
    for (float& value : got.as<float>()) value = float(round_bits(value, 8, false));
    EXPECT_TRUE(judge(problem, {claim}, got, nullptr).failed()) << name(data);
  }
}

}  // namespace
}  // namespace ulpscope
