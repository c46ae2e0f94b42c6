// Products computed in real f32, half and tensor-core arithmetic, and random problems for them.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <utility>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/problem/recipe.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/reference/numbers.h"

namespace ulpscope {

struct TensorCore {
  size_t block = 0;    // Terms that are added at once. Zero for no tensor core.
  int extra_bits = 0;  // Kept below the accumulator's while they are.
};
constexpr TensorCore kVolta{4, 0}, kTuring{4, 1}, kAmpere{8, 1}, kHopper{16, 2};

// How one output is computed.
struct Method {
  size_t lanes = 1, block = SIZE_MAX;
  bool shuffled = false, fused = true, alpha_first = false, addend_first = false;
  bool flush = false, truncate_inputs = false;
  size_t parts = 1;          // Of a split sum, which are stored as the claim allows.
  bool adds_stored = false;  // So is their running sum.
  TensorCore core = {};
};

inline double round_to_format(double x, const Format& format, bool truncate, bool flush) {
  if (!std::isfinite(x)) return x;
  const double step = std::ldexp(std::max(binade(x), format.min_normal()), 1 - format.precision);
  const double rounded = (truncate ? std::trunc(x / step) : std::nearbyint(x / step)) * step;
  if (std::abs(rounded) > format.max) return std::copysign(truncate ? format.max : kInfinity, x);
  return flush && std::abs(rounded) < format.min_normal() ? 0 : rounded;
}

class Computer {
 public:
  Computer(const Claim& claim, const Method& method) : claim_(claim), method_(method) {}

  double operator()(const Terms& given) const {
    const double alpha = input(given.alpha);
    const double addend = round(round(input(given.beta) * input(given.c)) + input(given.bias));
    const bool alpha_first = method_.alpha_first || method_.addend_first;
    std::vector<double> terms;
    for (size_t t = 0; t < given.size(); ++t) {
      const double a = input(given.a[t]),
                   term = (alpha_first ? round(alpha * a) : a) * input(given.b[t]);
      terms.push_back(round(term, product_format(claim_)));
    }
    if (method_.shuffled) std::ranges::shuffle(terms, std::minstd_rand(7));
    const auto store = [&](double x) { return round(x, partial_format(claim_)); };
    double sum = 0;
    for (size_t part = 0, first = 0; part < method_.parts; ++part) {
      const size_t end = (part + 1) * terms.size() / method_.parts;
      const std::span own = std::span(terms).subspan(first, end - first);
      const double start = part == 0 && method_.addend_first ? addend : 0;
      sum = round(sum +
                  store(method_.core.block != 0 ? in_blocks(own, start) : in_lanes(own, start)));
      if (method_.adds_stored) sum = store(sum);
      first = end;
    }
    if (!alpha_first) sum = store(round(alpha * sum));
    return method_.addend_first ? sum : round(sum + addend);
  }

 private:
  [[nodiscard]] double round(double x, const std::optional<Format>& format) const {
    return format ? round_to_format(x, *format, claim_.rounding == Rounding::toward_zero,
                                    method_.flush)
                  : x;
  }
  [[nodiscard]] double round(double x) const { return round(x, accumulator_); }
  [[nodiscard]] double input(double x) const {
    return round_to_format(x, kept_, method_.truncate_inputs, method_.flush);
  }

  [[nodiscard]] double in_lanes(std::span<const double> terms, double start) const {
    std::vector<double> lanes(method_.lanes);
    double sum = terms.empty() ? start : 0;
    lanes[0] = start;
    for (size_t i = 0; i < terms.size(); ++i) {
      double& own = lanes[i % lanes.size()];
      own = round(own + (method_.fused ? terms[i] : round(terms[i])));
      if ((i + 1) % method_.block != 0 && i + 1 != terms.size()) continue;
      for (double& lane : lanes) sum = round(sum + std::exchange(lane, 0));
    }
    return sum;
  }

  [[nodiscard]] double in_blocks(std::span<const double> terms, double sum) const {
    for (size_t first = 0; first < terms.size(); first += method_.core.block) {
      const std::span block =
          terms.subspan(first, std::min(method_.core.block, terms.size() - first));
      double largest = std::max(binade(sum), accumulator_.min_normal());
      for (const double term : block) largest = std::max(largest, binade(term));
      const double step = std::ldexp(largest, 1 - accumulator_.precision - method_.core.extra_bits);
      const auto aligned = [&](double x) {
        return std::isfinite(step) ? std::trunc(x / step) * step : x;
      };
      sum = aligned(sum);
      for (const double term : block) sum += aligned(term);
      sum = round_to_format(sum, accumulator_, true, method_.flush);
    }
    return sum;
  }

  Claim claim_;
  Method method_;
  Format accumulator_ = accumulator_format(claim_), kept_ = kept_format(Type::f32, claim_);
};

inline Tensor result_of(const Problem& problem, Type type,
                        const std::function<double(Terms)>& output) {
  Tensor got = make_tensor(type, problem.expected.shape);
  const size_t cols = got.shape[1];
  for (size_t i = 0; i < got.count(); ++i) {
    const double sum = output(terms_of(as_product(problem.operands), i / cols, i % cols));
    store_bits(got.data(), type, i, encode(type, problem.operands.activation(sum)));
  }
  return got;
}

template <class T>
T any_of(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

inline Recipe random_recipe(std::mt19937& random) {
  Recipe recipe{
      any_of(random, {operation("gemm"), operation("gemm"), operation("fully_connected")})};
  const auto size = [&](int64_t most) { return 1 + int64_t(random() % most); };
  recipe.sizes = make_sizes({size(5), size(5), size(any_of(random, {4, 40, 400, 400, 4000}))});
  recipe.seed = random();
  for (Type& type : recipe.types) {
    type = any_of(random, {Type::f32, Type::f32, Type::f32, Type::f16, Type::f16alt, Type::bf16});
  }
  recipe.claim = {
      any_of(random, {Accumulate::f32, Accumulate::f32, Accumulate::f16}), Rounding::nearest,
      any_of(random, {Inputs::stored, Inputs::stored, Inputs::stored, Inputs::f16, Inputs::bf16,
                      Inputs::tf32}),
      any_of(random,
             {Partials::wide, Partials::wide, Partials::wide, Partials::f16, Partials::bf16}),
      any_of(random, {Products::wide, Products::wide, Products::wide, Products::f16})};
  recipe.has_bias = recipe.op == operation("fully_connected");
  if (recipe.op == operation("gemm")) {
    recipe.alpha = any_of(random, {1.0F, 2.0F, -0.5F});
    recipe.beta = any_of(random, {0.0F, 1.0F, -2.0F, 0.5F});
  }
  return recipe;
}

// Set ULPSCOPE_TRIALS for a longer search.
inline int trials(int usual) {
  const char* const wanted = std::getenv("ULPSCOPE_TRIALS");
  return parse_number<int>(wanted != nullptr ? wanted : "").value_or(usual);
}

}  // namespace ulpscope
