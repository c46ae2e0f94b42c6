#include "ulpscope/compare/verdict/judge.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/verdict/garbage.h"
#include "ulpscope/compare/verdict/location.h"
#include "ulpscope/compare/verdict/scan.h"

namespace ulpscope {
namespace {

// `got` in row-major order and in the expected shape.
Tensor conform(const Problem& problem, const Tensor& got, pthreadpool_t pool) {
  const Tensor& expected = problem.expected;
  require_output_fits(problem.operands, got);
  if (!got.column_major) return {got.type, expected.shape, false, got.storage};
  Tensor copy = make_tensor(got.type, expected.shape);
  copy_matrix(got.matrix(), copy.data(), 0, got.shape.back(), 1, pool);
  return copy;
}

// A packed output holds the low bits of the sums.
Tensor low_bits(const Tensor& values, Type type) {
  if (values.type == type) return values;
  Tensor result = make_tensor(type, values.shape);
  for (size_t i = 0; i < values.count(); ++i) {
    store_bits(result.data(), type, i, encode(type, values.as<int32_t>()[i]));
  }
  return result;
}

Element element_at(const Tensor& expected, const Tensor& got, size_t index) {
  const size_t cols = got.shape.back();
  Element element{coordinates(index, got.shape), got.matrix().at(index / cols, index % cols),
                  expected.matrix().at(index / cols, index % cols),
                  load_bits(got.data(), got.type, index)};
  element.expected_bits = expected.type == got.type ? load_bits(expected.data(), got.type, index)
                                                    : encode(got.type, element.expected);
  element.ulp = ulp_error(element.got, element.expected, got.type);
  return element;
}

// The wrong outputs that still hold their poison.
std::vector<size_t> unwritten_among(std::span<const size_t> wrong, const Tensor& got,
                                    std::optional<uint32_t> poison) {
  std::vector<size_t> unwritten;
  std::ranges::copy_if(wrong, std::back_inserter(unwritten),
                       [&](size_t i) { return load_bits(got.data(), got.type, i) == poison; });
  // A narrow integer holds the poison's value by chance as often as not.
  if (bit_width(got.type) < 16 && unwritten.size() < wrong.size()) unwritten.clear();
  return unwritten;
}

Pattern pattern_of(const Problem& problem, std::span<const size_t> wrong) {
  const Shape& shape = problem.expected.shape;
  if (!problem.operands.op->is_stacked || shape.size() == 2) return find_pattern(wrong, shape);
  const Sizes sizes = sizes_of(problem.operands);
  Pattern pattern =
      find_pattern(wrong, {size_t(sizes[3]), size_t(sizes[4]), size_t(sizes[0]), size_t(sizes[1])});
  if (pattern.size() > 1) pattern[1].line = "head";
  return pattern;
}

// Layers 2 and 3. The worst of the wrong outputs names the rule.
Violation wrong_values(const Problem& problem, const Bound* bound, const Tensor& got,
                       const Scan& scan, const Element& worst, const JudgeOptions& options) {
  const size_t index = scan.worst_wrong.top()[0].second, cols = got.shape.back();
  const bool is_exact = bound == nullptr || bound->at(index / cols, index % cols).total == 0;
  const bool is_special = bound != nullptr && !std::isfinite(worst.got - worst.expected);
  Cause cause = options.origin ? options.origin(worst.got_bits) : Cause{};
  if (!cause) cause = problem.operands.op->behaviour->cause(problem, bound, got, scan.wrong);
  return {is_special ? Rule::special
          : is_exact ? Rule::exact
                     : Rule::bound,
          options.striped ? Pattern{} : pattern_of(problem, scan.wrong), cause, scan.wrong.size(),
          scan.bound_used};
}

}  // namespace

Verdict judge(const Problem& problem, const Arithmetic& arithmetic, const Tensor& given,
              pthreadpool_t pool, const JudgeOptions& options) {
  const Tensor got = conform(problem, given, pool);
  const Tensor expected =
      problem.rounds() ? problem.expected : low_bits(problem.expected, got.type);
  const auto bound =
      problem.rounds() ? std::make_unique<Bound>(problem, arithmetic, got.type) : nullptr;
  const Scan scan = bound ? scan_rounded(problem, *bound, got, options.poison, pool)
                          : scan_bits(expected, arithmetic, got, options.poison, pool);
  Verdict verdict{.metrics = scan.metrics.finish(),
                  .wrong = scan.wrong.size(),
                  .exact = scan.exact,
                  .unjudged = scan.unjudged,
                  .excused = scan.excused,
                  .bound = bound ? bound->gamma() : 0,
                  .bound_used = scan.bound_used,
                  .scaled_rms = std::sqrt(scan.scaled_squares /
                                          double(std::max<size_t>(got.count() - scan.hidden, 1)))};
  if (bound) verdict.claim = arithmetic.claim;
  const std::vector<size_t> unwritten = unwritten_among(scan.wrong, got, options.poison);
  std::vector<size_t> shown = unwritten;
  if (shown.empty()) {
    for (const auto& entry : (scan.wrong.empty() ? scan.worst : scan.worst_wrong).top()) {
      shown.push_back(entry.second);
    }
  }
  shown.resize(std::min(shown.size(), Ranking::kSize));
  for (const size_t index : shown) verdict.worst.push_back(element_at(expected, got, index));
  if (!scan.wrong.empty()) {
    verdict.map = location_map(unwritten.empty() ? scan.wrong : unwritten, got.matrix().rows,
                               got.matrix().cols);
  }

  // The first layer that has something against the result speaks for it.
  Violation violation;
  if (options.breach) {
    violation = {
        .rule = options.breach.kind == Trespass::padding ? Rule::padding : Rule::stray_access,
        .breach = options.breach};
  } else if (!unwritten.empty()) {
    violation = {Rule::unwritten, pattern_of(problem, unwritten), {}, unwritten.size()};
  } else if (!scan.wrong.empty()) {
    violation = wrong_values(problem, bound.get(), got, scan, verdict.worst[0], options);
  } else if (bound) {
    violation = judge_accuracy(problem, *bound, got.matrix(), scan, pool);
    const bool is_one = violation.region == Region::element || violation.region == Region::overflow;
    const size_t worst =
        is_one ? violation.row * got.shape.back() + violation.col : scan.survey.element;
    if (violation) verdict.worst = {element_at(expected, got, worst)};
  }
  if (const Doubt doubt =
          violation ? Doubt::none : find_doubt(problem, bound.get(), got, scan, pool);
      doubt != Doubt::none) {
    violation = {.rule = Rule::inconclusive, .doubt = doubt};
  }

  const bool is_imprecise =
      violation.rule == Rule::accuracy || (violation.rule == Rule::bound && !violation.cause);
  if (bound && (is_imprecise || options.thorough)) {
    measure_accuracy(problem, *bound, got.matrix(), scan.survey, pool, verdict);
    if (is_imprecise && !violation.cause) {
      violation.cause = likeness(problem, *bound, got.matrix(), scan.survey, pool, verdict);
    }
    if (violation.cause.fault == Fault::inputs_cut) verdict.input_bits = violation.cause.bits;
  }
  if (violation) put_into_words(violation, options.second_run, verdict);
  return verdict;
}

}  // namespace ulpscope
