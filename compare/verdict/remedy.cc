#include "ulpscope/compare/verdict/remedy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/verdict/sampler.h"
#include "ulpscope/reference/array_file.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

constexpr Type kHalves[] = {Type::bf16, Type::f16};

// A narrow output hides most errors, so those are widespread if one output in this many is not the
// nearest value.
constexpr uint64_t kRarestMisrounding = 100;

// Truncating every operation shrinks at least five in six of the outputs, and other errors half.
constexpr double kLeastShrunk = 0.7;

bool leans_toward_zero(const MatrixView& expected, const MatrixView& got) {
  const size_t count = expected.rows * expected.cols;
  double shrunk = 0, inexact = 0;
  for (size_t i = 0; i < std::min(count, kCutSample); ++i) {
    const size_t row = scattered(i, count) / expected.cols,
                 col = scattered(i, count) % expected.cols;
    const double size = std::abs(got.at(row, col)), wanted = std::abs(expected.at(row, col));
    shrunk += double(size < wanted);
    inexact += double(size < wanted || size > wanted);
  }
  return shrunk >= kLeastShrunk * inexact;
}

// A weaker claim lets many faults pass that it does not describe.
bool describes(const Weakening& weaker, const Claim& claim, const Verdict& failure,
               const Product& product, Type output) {
  const Fault fault = failure.fault;
  const bool narrows_inputs = weaker.claim.inputs != claim.inputs;
  if (weaker.claim.finite != claim.finite) return failure.rule == Rule::special;
  if (weaker.claim.accumulate == Accumulate::f22 && claim.accumulate != Accumulate::f22) {
    return are_8_bit_floats(stored_type(product.a), stored_type(product.b));
  }
  if (fault == Fault::inputs_cut) return narrows_inputs && weaker.bits == failure.cause_bits;
  if (fault == Fault::values_cut) return weaker.bits == failure.cause_bits;
  if ((fault == Fault::products_cut) != (weaker.claim.products != claim.products)) return false;
  if (fault == Fault::none) {
    const std::vector<uint64_t>& bins = failure.metrics.histogram;
    const uint64_t nearest =
        std::reduce(bins.begin(), bins.begin() + std::min<ptrdiff_t>(2, std::ssize(bins)));
    const bool is_widespread =
        (failure.metrics.count - nearest) * kRarestMisrounding >= failure.metrics.count;
    if (output == Type::f32 || (weaker.bits != 0 && !is_widespread)) return false;
  } else if (fault != Fault::imprecise && fault != Fault::narrow_sums && fault != Fault::overflow &&
             fault != Fault::products_cut) {
    return false;
  }
  const int stored =
      std::max(format_of(product.a.type).precision, format_of(product.b.type).precision);
  if (narrows_inputs) return stored == format_of(Type::f32).precision;
  // Parts are stored as the output is, or else as the factors are.
  const int usual = output == Type::f32 ? stored : format_of(output).precision;
  return weaker.claim.partials == claim.partials || weaker.bits == usual ||
         usual == format_of(Type::f32).precision;
}

// The options under which a floating-point `failure` passes.
std::optional<std::string> options_that_fit(const Problem& problem,
                                            std::span<const Arithmetic> tried, const Tensor& got,
                                            const Verdict& failure, pthreadpool_t pool) {
  std::vector<Arithmetic> candidates;
  const Claim& claim = tried[0].claim;
  std::vector<Weakening> steps = weakenings(claim);
  // Few outputs show no cut by its shape, and so its size has the first word.
  if (got.count() < kCutSample) {
    std::stable_partition(steps.begin(), steps.end(), [&](const Weakening& step) {
      return step.claim.inputs != claim.inputs && std::abs(step.bits - failure.cause_bits) <= 1;
    });
  }
  const bool leans = leans_toward_zero(problem.expected.matrix(), got.matrix());
  for (const Weakening& step : steps) {
    const bool adds_lean =
        step.claim.rounding == Rounding::toward_zero && claim.rounding != Rounding::toward_zero;
    if ((adds_lean && !leans) ||
        !describes(step, claim, failure, as_product(problem.operands), got.type)) {
      continue;
    }
    for (Arithmetic arithmetic : tried) {
      const Rounding rounding = std::max(arithmetic.claim.rounding, step.claim.rounding);
      arithmetic.claim = step.claim;
      arithmetic.claim.rounding = rounding;
      candidates.push_back(arithmetic);
    }
  }
  for (const Arithmetic& arithmetic : tried) {
    if (failure.fault == Fault::flushed) candidates.push_back({arithmetic.claim, true, true});
  }
  for (const Arithmetic& candidate : candidates) {
    if (judge(problem, candidate, got, pool).passed()) {
      return as_options(candidate.claim) + (candidate.flush_f32 ? " --flush" : "");
    }
  }
  return std::nullopt;
}

// The strictest of `tried` that does not fail, or else the last.
Verdict first_fit(const Problem& problem, std::span<const Arithmetic> tried, const Tensor& got,
                  pthreadpool_t pool) {
  Verdict verdict;
  for (const Arithmetic& arithmetic : tried) {
    verdict = judge(problem, arithmetic, got, pool, {.thorough = true});
    if (!verdict.failed()) break;
  }
  return verdict;
}

// NumPy has no bf16, and so results are often widened to be saved.
bool explain_as_widened(const Problem& problem, std::span<const Arithmetic> tried,
                        const Tensor& got, pthreadpool_t pool, Verdict& failure) {
  for (const Type type : kHalves) {
    const std::optional<Tensor> narrow = narrow_exactly(got, type);
    if (!narrow) continue;
    const Verdict verdict = first_fit(problem, tried, *narrow, pool);
    const std::optional<std::string> options =
        verdict.passed() ? "" : options_that_fit(problem, tried, *narrow, verdict, pool);
    if (!options) continue;
    failure.remedy = trim(fmt::format("--type got={} {}", name(type), trim(*options)));
    set_cause({Fault::saved_wide, {std::string(name(type))}, format_of(type).precision}, failure);
    return true;
  }
  return false;
}

// Or they are saved as their bits, which read as integers.
void explain_as_bits(const Operands& operands, const Tensor& got, pthreadpool_t pool,
                     Verdict& failure) {
  const auto is_other = [](const Tensor& tensor) {
    return !tensor.empty() && tensor.type != Type::u16;
  };
  if (operands.op->copies || is_other(got) || std::ranges::any_of(operands.tensors, is_other)) {
    return;
  }
  const Arithmetic loosest{{.rounding = Rounding::truncate, .partials = Partials::bf16}};
  for (const Type type : kHalves) {
    Operands floats = operands;
    std::string options;
    for (size_t i = 0; i < floats.tensors.size(); ++i) {
      if (floats.tensors[i].empty()) continue;
      floats.tensors[i].type = type;
      options += fmt::format("--type {}={} ", operands.op->operands[i], name(type));
    }
    const Problem problem = solve(floats, pool);
    const Tensor values{type, got.shape, got.column_major, got.storage};
    if (!judge(problem, loosest, values, pool).passed()) continue;
    const Arithmetic usual[] = {{}, {{.rounding = Rounding::truncate}}};
    const Verdict verdict = judge_by_any(problem, usual, values, pool);
    if (verdict.passed() || !verdict.remedy.empty()) {
      failure.remedy = trim(fmt::format("{}--type got={} {}", options, name(type), verdict.remedy));
    }
    return set_cause({Fault::saved_as_bits, {std::string(name(type))}}, failure);
  }
}

}  // namespace

std::vector<Weakening> weakenings(const Claim& claim) {
  std::vector<Weakening> all;
  const auto add = [&]<class T>(T Claim::*field, T value, int bits = 0) {
    if (claim.*field != value) all.emplace_back(Weakening{claim, bits}).claim.*field = value;
  };
  const int half = format_of(Type::f16).precision, bf16 = format_of(Type::bf16).precision;
  add(&Claim::finite, true);
  if (claim.rounding == Rounding::nearest) add(&Claim::rounding, Rounding::truncate);
  add(&Claim::rounding, Rounding::toward_zero);
  if (claim.accumulate == Accumulate::f32) {
    add(&Claim::accumulate, Accumulate::f22, kF22.precision);
    all.back().claim.rounding = std::max(claim.rounding, Rounding::truncate);
  }
  add(&Claim::inputs, Inputs::tf32, half);
  add(&Claim::inputs, Inputs::f16, half);
  add(&Claim::products, Products::f16, half);
  add(&Claim::partials, Partials::f16, half);
  add(&Claim::inputs, Inputs::bf16, bf16);
  add(&Claim::partials, Partials::bf16, bf16);
  add(&Claim::accumulate, Accumulate::f16, half);
  return all;
}

Verdict judge_by_any(const Problem& problem, std::span<const Arithmetic> tried, const Tensor& got,
                     pthreadpool_t pool) {
  Verdict verdict = first_fit(problem, tried, got, pool);
  if (!verdict.failed()) return verdict;
  if (verdict.activation) {
    Problem other = problem;
    other.operands.activation = verdict.activation;
    other.expected = activated(problem.sums, verdict.activation, pool);
    if (first_fit(other, tried, got, pool).passed()) {
      verdict.remedy = "--activation " + option_text(verdict.activation);
    }
  } else if (!problem.rounds()) {
    explain_as_bits(problem.operands, got, pool, verdict);
  } else if (!explain_as_widened(problem, tried, got, pool, verdict)) {
    verdict.remedy = trim(options_that_fit(problem, tried, got, verdict, pool).value_or(""));
  }
  return verdict;
}

}  // namespace ulpscope
