// Quantised products: every usual form passes, each known fault is named, and the data is as rich
// as the manual says.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "ulpscope/compare/check.h"
#include "ulpscope/compare/matchers.h"
#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/compare/verdict/judge.h"

namespace ulpscope {
namespace {

using testing::HasSubstr;

std::vector<Quantisation> all_forms() {
  std::vector<Quantisation> forms{{Type::u4, 32, Type::f16, Type::u4},
                                  {Type::u4, 128, Type::bf16, {}, 8},
                                  {Type::u2, 16, Type::f32, Type::f32},
                                  {Type::i4, 64, Type::f16},
                                  {Type::i8, 0, Type::f32},
                                  {Type::u8, 20, Type::f32, Type::u8},
                                  {Type::e4m3, 128, Type::f32},
                                  {Type::e5m2, 0, Type::f16}};
  for (const BlockLayout& layout : kBlocks) forms.push_back({layout.type});
  return forms;
}

Recipe recipe_for(const Quantisation& form, Data data, int64_t m, int64_t n, int64_t k,
                  const char* op = "gemm") {
  return {.op = operation(op),
          .sizes = make_sizes({m, n, int64_t(round_up(k, form.unit()))}),
          .data = data,
          .quantisations = {std::nullopt, form}};
}

// One group of one output, in f32.
struct Group {
  std::span<const double> x;
  std::vector<float> levels;
  float scale, zero, minimum;
};

enum class Order { dequantise_first, scale_each_sum, factor_offset_out, parts_apart, shifted };

// `sums` are the first parts' and the second ones'.
void add_group(Order order, const Group& g, float (&sums)[2]) {
  float products = 0, plain = 0;
  for (size_t i = 0; i < g.x.size(); ++i) {
    const auto x = float(g.x[i]);
    if (order == Order::dequantise_first) {
      sums[0] += x * (g.scale * (g.levels[i] - g.zero) + g.minimum);
    }
    products += order == Order::scale_each_sum ? x * (g.levels[i] - g.zero)
                : order == Order::shifted      ? x / 4096 * (g.levels[i] * 4096)
                                               : x * g.levels[i];
    plain += x;
  }
  if (order == Order::scale_each_sum) {
    sums[0] += g.scale * products + g.minimum * plain;
  } else if (order == Order::parts_apart) {
    sums[0] += g.scale * products;
    sums[1] += (g.minimum - g.scale * g.zero) * plain;
  } else if (order != Order::dequantise_first) {
    sums[0] += g.scale * (products - g.zero * plain) + g.minimum * plain;
  }
}

using Damage = std::function<void(Group&, const Quantised&, size_t line, size_t group)>;

Tensor compute(const Operands& operands, Order order, Type output = Type::f32,
               const Damage& damage = {}) {
  const Product product = as_product(operands);
  const Quantised& b = *operands.tensors[1].quantised;
  Tensor got = make_tensor(output, {product.a.rows, product.b.cols});
  for (size_t i = 0; i < got.count(); ++i) {
    const size_t line = i % product.b.cols;
    const Terms terms = terms_of(product, i / product.b.cols, line);
    float sums[2] = {};
    for (size_t number = 0, first = 0; first < b.k; ++number, first += b.group_size()) {
      const Scales scales = b.scales_of(line, number);
      Group group{std::span(terms.a).subspan(first, std::min(b.group_size(), b.k - first)),
                  {},
                  float(scales.scale),
                  float(scales.zero),
                  float(scales.minimum)};
      for (size_t t = 0; t < group.x.size(); ++t) {
        group.levels.push_back(float(b.level(b.code(line, first + t))));
      }
      if (damage) damage(group, b, line, number);
      add_group(order, group, sums);
    }
    store_bits(got.data(), output, i,
               encode(output, product.activation(sums[0] + sums[1] + float(terms.bias))));
  }
  return got;
}

TEST(Quantised, UsualFormsNeverFailAndGarbageNeverPasses) {
  const char* const asked = std::getenv("ULPSCOPE_TRIALS");
  const std::vector<Quantisation> forms = all_forms();
  size_t passes = 0, trials = asked != nullptr ? std::stoul(asked) : 1100;
  for (uint32_t trial = 0; trial < trials; ++trial) {
    const Random random = Random(17)[trial];
    const Quantisation& form = forms[trial % forms.size()];
    Recipe recipe = recipe_for(form, Data(random[0].between(0, int32_t(Data::special))),
                               random[1].between(1, 4), random[2].between(1, 6),
                               int64_t(std::exp2(14 * random[3].fraction())),
                               pick(random[4], {"gemm", "fully_connected"}));
    recipe.seed = trial;
    recipe.has_bias = random[5].between(0, 3) == 0;
    recipe.types = {pick(random[6], {Type::f32, Type::f32, Type::f16}), Type::f32, Type::f32,
                    pick(random[7], {Type::f32, Type::f32, Type::f16, Type::bf16})};
    if (random[8].between(0, 5) == 0) {
      recipe.activation = parse_activation(pick(random[9], {"relu", "relu6"}));
    }
    const auto order = Order(random[10].between(0, 4));
    const Problem problem = solve(generate(recipe, nullptr), nullptr);
    const Tensor got = compute(problem.operands, order, recipe.types[3]);
    const Verdict verdict = judge(problem, {}, got, nullptr);
    SCOPED_TRACE(testing::Message() << trial << ' ' << describe(form) << ' ' << name(recipe.data)
                                    << " order " << int(order));
    ASSERT_FALSE(verdict.failed()) << verdict_text(verdict);
    passes += size_t{verdict.passed()};
    if (recipe.data == Data::exact && got.type == Type::f32 && !recipe.activation) {
      EXPECT_EQ(verdict.exact, got.count());
    }

    // A result that was neither zero nor excused is told from its negative.
    const MatrixView sums = problem.expected.matrix();
    if (is_extreme(recipe.data) || std::abs(sums.at(0, 0)) < 1e-3) continue;
    for (size_t i = 0; i < got.count(); ++i) {
      store_bits(got.data(), got.type, i, encode(got.type, -sums.at(i / sums.cols, i % sums.cols)));
    }
    EXPECT_FALSE(judge(problem, {}, got, nullptr).passed());
  }
  EXPECT_GT(passes, trials * 9 / 10);
}

TEST(Quantised, OneLostTermFailsAtAnyLength) {
  for (const Quantisation& form : all_forms()) {
    const Operands operands = generate(recipe_for(form, Data::exact, 8, 2, 16384), nullptr);
    const Damage damage = [](Group& g, auto&, size_t, size_t group) {
      if (group == 0) g.levels[3] += 1;
    };
    // A sparse factor has a value at each place in one of any `period` rows.
    EXPECT_TRUE(check(operands, compute(operands, Order::factor_offset_out), {}).passed())
        << describe(form);
    EXPECT_EQ(
        check(operands, compute(operands, Order::factor_offset_out, Type::f32, damage), {}).rule,
        Rule::exact)
        << describe(form);
  }
}

TEST(Quantised, AChannelThatDwarfsTheOthersIsNoFailure) {
  const Operands operands = generate(recipe_for({Type::q4_0}, Data::normal, 8, 64, 256), nullptr);
  for (size_t row = 0; row < 8; ++row) operands.tensors[0].as<float>()[row * 256 + 5] *= 1e5;
  EXPECT_TRUE(check(operands, compute(operands, Order::factor_offset_out), {}).passed());
}

// d * q and m may each be a half where their sum is none.
TEST(Quantised, WeightsMayBeRoundedToHalfWhereThatIsClaimed) {
  for (const Quantisation& form : all_forms()) {
    Recipe recipe = recipe_for(form, Data::onehot_a, 64, 64, 256);
    recipe.claim.inputs = Inputs::f16;
    const Operands operands = generate(recipe, nullptr);
    const Tensor got = round_to(reference_result(operands, nullptr), Type::f16, nullptr),
                 wide = make_tensor(Type::f32, got.shape);
    for (size_t i = 0; i < got.count(); ++i) {
      wide.as<float>()[i] = float(got.matrix().at(i / 64, i % 64));
    }
    EXPECT_TRUE(check(operands, wide, {.claim = recipe.claim}).passed()) << describe(form);
  }
}

TEST(Quantised, NarrowClaimsExcuseNoNanAndNoLostScale) {
  const Claim claims[] = {{.accumulate = Accumulate::f16},
                          {.inputs = Inputs::f16},
                          {.partials = Partials::f16},
                          {.products = Products::f16}};
  for (const Quantisation& form :
       {Quantisation{Type::q6_k}, {Type::q4_k}, {Type::i8, 0, Type::f32}}) {
    const Operands operands = generate(recipe_for(form, Data::normal, 4, 8, 512), nullptr);
    // As in real models, most of these scales are then subnormal.
    const Tensor& blocks = operands.tensors[1].quantised->codes;
    for (size_t i = 208; form.codes == Type::q6_k && i < blocks.count(); i += 210) {
      blocks.as<uint8_t>()[i + 1] = 0;
    }
    for (const Claim& claim : claims) {
      const Tensor got = compute(operands, Order::dequantise_first);
      EXPECT_TRUE(check(operands, got, {.claim = claim}).passed())
          << describe(form) << describe(claim);
      const float first = std::exchange(got.as<float>()[0], NAN);
      EXPECT_TRUE(check(operands, got, {.claim = claim}).failed())
          << describe(form) << describe(claim);
      got.as<float>()[0] = first;
      for (float& value : got.as<float>()) value *= 1.3F;
      EXPECT_TRUE(check(operands, got, {.claim = claim}).failed())
          << describe(form) << describe(claim);
    }
  }
}

TEST(Quantised, CausesAreNamed) {
  const auto cause = [](Quantisation form, const Damage& damage) {
    const Operands operands = generate(recipe_for(form, Data::exact, 4, 6, 1024), nullptr);
    return check(operands, compute(operands, Order::scale_each_sum, Type::f32, damage), {}).cause;
  };
  const Damage swap_halves = [](Group& g, auto&, size_t, size_t) {
    std::rotate(g.levels.begin(), g.levels.begin() + 16, g.levels.end());
  };
  const Damage low_bits = [](Group& g, auto&, size_t, size_t) {
    for (float& level : g.levels) level = std::fmod(level, 16.0F);
  };
  const Damage next_scale = [](Group& g, const Quantised& b, size_t line, size_t group) {
    g.scale = float(b.scales_of(line, std::min(group + 1, b.groups() - 1)).scale);
  };
  EXPECT_THAT(cause({Type::q4_0}, swap_halves), HasSubstr("low and high halves are swapped"));
  EXPECT_THAT(cause({Type::q5_0}, low_bits), HasSubstr("lose their high bit"));
  EXPECT_THAT(cause({Type::q6_k}, low_bits), HasSubstr("lose their high bits"));
  EXPECT_THAT(cause({Type::q8_0}, next_scale), HasSubstr("that of the next block"));
  EXPECT_THAT(cause({Type::u4, 32, Type::f16, Type::u4}, next_scale),
              HasSubstr("that of the next group"));
  EXPECT_THAT(cause({Type::q4_k}, [](Group& g, auto&, size_t, size_t) { g.minimum = 0; }),
              HasSubstr("minimum of b is lost"));
  EXPECT_THAT(cause({Type::q4_0}, [](Group& g, auto&, size_t, size_t) { g.zero = 0; }),
              HasSubstr("zero is not taken off"));
  EXPECT_THAT(cause({Type::q4_0},
                    [](Group& g, auto&, size_t, size_t group) { g.scale *= float(group != 7); }),
              HasSubstr("a block of b is lost: k = 224 to 255"));
}

TEST(Quantised, EveryCodeIsInEveryPlaceAndScalesVary) {
  for (const BlockLayout& layout : kBlocks) {
    const size_t codes = size_t{1} << layout.codes.bits();
    const Operands operands = generate(
        recipe_for({layout.type}, Data::exact, 1, int64_t(std::max<size_t>(codes, 16)), 512),
        nullptr);
    const Quantised& b = *operands.tensors[1].quantised;
    EXPECT_EQ(std::ranges::count(operands.tensors[0].as<float>(), 0), 0)
        << "a short sum has every term";
    std::set<double> scales;
    for (size_t t = 0; t < layout.elements; ++t) {
      std::set<uint32_t> seen;
      for (size_t line = 0; line < codes; ++line) seen.insert(b.code(line, t));
      ASSERT_EQ(seen.size(), codes) << name(layout.type);
      scales.insert(b.stored_scales(t % 16, t / 16 % 2 * layout.groups()).scale);
    }
    EXPECT_GT(scales.size(), 2U) << name(layout.type);
    EXPECT_EQ(*scales.begin() < 0, layout.has("d")) << name(layout.type);
  }
}

TEST(Quantised, AFunctionTakesBlocksOrTheirFields) {
  const auto layer = [](bool by_fields) {
    return [by_fields](const Call& call) {
      const int64_t k = call["inputs"], n = call["outputs"], blocks = call["weights_stride"] / 32;
      for (int64_t i = 0; i < call["batch"] * n; ++i) {
        float sum = 0;
        for (int64_t t = 0; t < k; ++t) {
          const int64_t block = i % n * blocks + t / 32;
          const auto* d = by_fields ? call.data<uint8_t>("weights.d") + 2 * block
                                    : call.data<uint8_t>("weights") + 34 * block;
          const auto* qs = by_fields ? call.data<uint8_t>("weights.qs") + 32 * block : d + 2;
          sum += call.data("input")[i / n * k + t] *
                 (float(decode(Type::f16, d[0] | d[1] << 8)) * float(int8_t(qs[t % 32])));
        }
        call.data("output")[i] = sum;
      }
    };
  };
  const FunctionCheckOptions options{.op = "fully_connected",
                                     .types = {{"weights", Type::q8_0}},
                                     .cases = {"fully_connected/batch=2/inputs=96/outputs=5/"
                                               "weights_offset=64/weights_stride=160/data=exact",
                                               "fully_connected/batch=1/inputs=33/outputs=5"}};
  for (const bool by_fields : {false, true}) {
    const ulpscope::Run run = check_function(layer(by_fields), options);
    EXPECT_EQ(run.results.at(0).status, Status::pass) << run.results[0].reason;
    EXPECT_EQ(run.results.at(1).reason, "the kernel requires inputs % 32 == 0");
  }
}

// Hopper's arithmetic: 32 products and the sum so far are cut to 13 bits below the largest
// exponent.
Tensor on_tensor_cores(const Operands& operands, size_t run) {
  const Product product = as_product(operands);
  Tensor got = make_tensor(Type::f32, {product.a.rows, product.b.cols});
  for (size_t i = 0; i < got.count(); ++i) {
    const Terms all = terms_of(product, i / product.b.cols, i % product.b.cols);
    float sum = 0;
    for (size_t t = 0; t < all.size(); t += run) {
      const auto end = ptrdiff_t(std::min(t + run, all.size()));
      sum += float(sum_in_f22({{all.a.begin() + ptrdiff_t(t), all.a.begin() + end},
                               {all.b.begin() + ptrdiff_t(t), all.b.begin() + end}}));
    }
    got.as<float>()[i] = sum;
  }
  return got;
}

Operands eight_bit_floats(Data data, int64_t k, Type type = Type::e4m3) {
  return generate({.op = operation("gemm"),
                   .sizes = make_sizes({8, 8, k}),
                   .data = data,
                   .types = {type, Type::e4m3}},
                  nullptr);
}

TEST(EightBitFloats, OneHotDataHasEveryFinitePattern) {
  const Tensor b = eight_bit_floats(Data::onehot_a, 1024).tensors[1];
  EXPECT_EQ(std::set(b.bytes().begin(), b.bytes().end()).size(), 254U);
}

// The shares of S were measured on an H100, with torch._scaled_mm.
TEST(EightBitFloats, TheModelLosesWhatTheHardwareDoes) {
  for (const auto& [k, run, loss] :
       {std::tuple{256, 128, 5e-4}, {4096, 128, 5e-4}, {256, 256, 1.6e-3}, {4096, 4096, 6.6e-2}}) {
    const Operands operands = eight_bit_floats(Data::positive, k);
    const double seen = check(operands, on_tensor_cores(operands, run), {}).scaled_rms;
    EXPECT_NEAR(seen, loss, 0.25 * loss) << k << ' ' << run;
  }
}

TEST(EightBitFloats, PromotedSumsPassAndFastOnesAreNamed) {
  for (int data = 0; data <= int(Data::subnormal); ++data) {
    for (const int64_t k : {1, 31, 200, 4096}) {
      const Operands operands = eight_bit_floats(Data(data), k, k == 200 ? Type::e5m2 : Type::e4m3);
      const Verdict verdict = check(operands, on_tensor_cores(operands, 128),
                                    {.claim = {.rounding = Rounding::truncate}});
      EXPECT_FALSE(verdict.failed()) << name(Data(data)) << k << verdict_text(verdict);
      EXPECT_TRUE(Data(data) != Data::exact || verdict.exact == 64);
    }
  }
  const Operands operands = eight_bit_floats(Data::positive, 4096);
  EXPECT_TRUE(check(operands, on_tensor_cores(operands, 128), {.usual_claims = true}).passed());
  EXPECT_TRUE(check(operands, on_tensor_cores(operands, 128), {}).failed());
  const Verdict fast = check(operands, on_tensor_cores(operands, 4096), {.usual_claims = true});
  EXPECT_THAT(fast.cause, HasSubstr("never moved to f32"));
  EXPECT_EQ(fast.remedy, "--accumulate f22 --rounding truncate");
}

}  // namespace
}  // namespace ulpscope
