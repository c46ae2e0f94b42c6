#include "ulpscope/compare/verdict/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/verdict/cause.h"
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
  copy_matrix(got.matrix(), copy.data(), 0, expected.shape.back(), 1, pool);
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

// Names the rule that the wrong outputs break, and says where they are and why.
void explain(const Problem& problem, const Bound* bound, const Tensor& expected, const Tensor& got,
             std::span<const size_t> wrong, std::optional<uint32_t> poison, Verdict& verdict) {
  std::vector<size_t> unwritten;
  std::ranges::copy_if(wrong, std::back_inserter(unwritten),
                       [&](size_t i) { return load_bits(got.data(), got.type, i) == poison; });
  // A narrow integer holds the poison's value by chance as often as not.
  if (bit_width(got.type) < 16 && unwritten.size() < wrong.size()) unwritten.clear();
  if (!unwritten.empty()) {
    wrong = unwritten;
    verdict.worst.clear();
    for (const size_t index : wrong.first(std::min(wrong.size(), Ranking::kSize))) {
      verdict.worst.push_back(element_at(expected, got, index));
    }
  }
  const std::string share = fmt::format("{} of {} outputs", wrong.size(), got.count());
  const Element& worst = verdict.worst.front();
  if (!unwritten.empty()) {
    verdict.rule = Rule::unwritten;
    verdict.reason = share + " were never written";
  } else if (bound != nullptr && !std::isfinite(worst.got - worst.expected)) {
    verdict.rule = Rule::special;
    verdict.reason = share + " are wrong, with an infinity or a NaN out of place or missing";
  } else if (bound == nullptr || bound->at(worst.index[0], worst.index[1]).total == 0) {
    verdict.rule = Rule::exact;
    verdict.reason = share + " differ from the exact result";
  } else {
    verdict.rule = Rule::bound;
    verdict.reason = fmt::format("{} are past the proven error bound, by up to {:.3g} times", share,
                                 verdict.bound_used);
  }
  verdict.where = describe_location(wrong, got.shape);
  if (unwritten.empty()) {
    set_cause(problem.operands.op->behaviour->cause(problem, bound, got, wrong), verdict);
  }
  verdict.map = location_map(wrong, got.matrix().rows, got.matrix().cols);
}

void add_accuracy(const Accuracy& accuracy, Verdict& verdict) {
  verdict.detectable = accuracy.detectable;
  verdict.input_bits = accuracy.input_bits;
  verdict.sum_bits = accuracy.sum_bits;
  verdict.detectable_bits = accuracy.detectable_bits;
  if (verdict.passed() && !accuracy.failure.empty()) {
    verdict.rule = Rule::accuracy;
    verdict.reason = "less accurate than claimed: " + accuracy.failure;
  }
  // A cause that predicts the wrong values themselves is the better one.
  if (!verdict.cause.empty()) return;
  if (accuracy.cut_bits != 0) {
    set_cause(cut_to("inputs are", accuracy.cut_bits), verdict);
  } else if (accuracy.widespread && accuracy.input_bits > 4) {
    // Below a few bits, the values are not imprecise but unrelated.
    const auto bits = int(std::lround(accuracy.input_bits));
    set_cause({fmt::format("it behaves like about {} bits in the inputs, or {:.0f} in the sums",
                           bits, accuracy.sum_bits),
               bits},
              verdict);
  }
}

}  // namespace

Names names_of(Rule) {
  static constexpr std::string_view kNames[] = {
      "",      "launch", "stray_access", "padding",  "unwritten",
      "exact", "bound",  "special",      "accuracy", "repeatability"};
  return kNames;
}

void set_cause(Cause cause, Verdict& verdict) {
  verdict.cause = std::move(cause.text);
  verdict.cause_bits = cause.bits;
}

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
                  .bound = bound ? bound->gamma() : 0,
                  .bound_used = scan.bound_used,
                  .scaled_rms = std::sqrt(scan.scaled_squares / double(got.count()))};
  for (const auto& entry : (scan.wrong.empty() ? scan.worst : scan.worst_wrong).top()) {
    verdict.worst.push_back(element_at(expected, got, entry.second));
  }
  if (!scan.wrong.empty()) {
    explain(problem, bound.get(), expected, got, scan.wrong, options.poison, verdict);
  }
  if (bound && (verdict.passed() || options.thorough ||
                (verdict.rule == Rule::bound && verdict.cause.empty()))) {
    add_accuracy(judge_accuracy(problem, arithmetic.claim, *bound, got.matrix(), scan.survey,
                                options.thorough, pool),
                 verdict);
    if (verdict.rule == Rule::accuracy) {
      verdict.worst = {element_at(expected, got, scan.survey.element)};
    }
  }
  return verdict;
}

}  // namespace ulpscope
