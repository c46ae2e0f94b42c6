#include "ulpscope/compare/verdict/accuracy.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "ulpscope/compare/verdict/cut_inputs.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

using Sample = std::vector<SampledOutput>;

// A sample has about this many terms in all, which take each form a fraction of a millisecond.
constexpr size_t kSampleTerms = 1 << 15, kLeastSample = 4, kMostSample = 32;
// Rounding to p bits is off by 0.425 * 2^-p in RMS, and a term has two factors.
constexpr double kTermRounding = 0.6;
// Errors that are spread over all outputs have no peak of this many times their RMS.
constexpr double kWidespreadPeak = 12;
// Below so many bits, values are not imprecise but unrelated.
constexpr double kLeastBits = 4;
// An error that is like more bits than these is too small to hide a cut to TF32's 11.
constexpr int kMostCutBits = 12;

template <class Range, class Projection = std::identity>
double rms(const Range& values, Projection projection = {}) {
  double squares = 0;
  for (const auto& value : values) squares += std::pow(std::invoke(projection, value), 2);
  return values.empty() ? 0 : std::sqrt(squares / double(values.size()));
}

class Sampler {
 public:
  Sampler(const Problem& problem, const Bound& bound, const MatrixView& got, pthreadpool_t pool)
      : expected_(problem.expected.matrix()),
        product_(as_product(problem.operands)),
        bound_(bound),
        got_(got),
        pool_(pool) {}

  // Outputs first + i * step for a spread of i below `count`, but for those with nothing to judge.
  // By default there are fewer where sums are long.
  [[nodiscard]] Sample pick(size_t first, size_t step, size_t count, size_t wanted = 0) const {
    if (wanted == 0) wanted = std::clamp(kSampleTerms / product_.a.cols, kLeastSample, kMostSample);
    Sample sample;
    for (size_t i = 0; i < std::min(count, wanted); ++i) {
      // A large prime step visits each i once, and falls into no row's or tile's rhythm.
      const size_t index = first + i * 2654435761U % count * step;
      const size_t row = index / got_.cols, col = index % got_.cols;
      const double expected = expected_.at(row, col), got = got_.at(row, col),
                   error = std::abs(got - expected);
      const Allowance allowance = bound_.at(row, col);
      if (allowance.scale == 0 || !std::isfinite(error) || bound_.excuses(row, col, got)) continue;
      sample.push_back({row, col, got, expected, allowance.scale,
                        excess(error, allowance.absolute, allowance.scale)});
    }
    return sample;
  }

  // For each form, the RMS of error / S. An output's error is the larger of what the form makes and
  // what is to be expected of it, so that a lucky output never sets a harsh standard.
  [[nodiscard]] std::vector<double> legal_errors(const Sample& sample,
                                                 std::span<const Form> forms) const {
    std::vector<std::vector<double>> errors(forms.size(), std::vector<double>(sample.size()));
    const size_t grain = 1 + (1 << 16) / (product_.a.cols * forms.size());
    parallel_for(pool_, sample.size(), grain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const Terms terms = terms_of(product_, sample[i].row, sample[i].col);
        for (size_t f = 0; f < forms.size(); ++f) {
          const Emulated result = emulate(terms, bound_.claim(), forms[f]);
          errors[f][i] =
              std::max(std::abs(result.value - sample[i].expected), result.likely_error) /
              sample[i].scale;
        }
      }
    });
    std::vector<double> result(forms.size());
    std::ranges::transform(errors, result.begin(), [](const auto& own) { return rms(own); });
    return result;
  }

  [[nodiscard]] double threshold(const std::vector<double>& legal) const {
    return kAccuracyMargin * std::max(bound_.unit(), std::ranges::max(legal));
  }

  // The RMS of error / S that inputs rounded to p bits would cause, times 2^p.
  [[nodiscard]] double input_sensitivity(const Sample& sample) const {
    return rms(sample, [&](const SampledOutput& output) {
      const Terms terms = terms_of(product_, output.row, output.col);
      double squares = std::pow(terms.beta * terms.c, 2) / 2;
      for (size_t t = 0; t < terms.size(); ++t) squares += terms.term(t) * terms.term(t);
      return kTermRounding * std::sqrt(squares) / output.scale;
    });
  }

 private:
  MatrixView expected_;
  Product product_;
  const Bound& bound_;
  MatrixView got_;
  pthreadpool_t pool_;
};

}  // namespace

Violation judge_accuracy(const Problem& problem, const Bound& bound, const MatrixView& got,
                         const Survey& survey, pthreadpool_t pool) {
  const Sampler sampler(problem, bound, got, pool);
  const Product product = as_product(problem.operands);
  const size_t m = got.rows, n = got.cols;
  const double floor = kAccuracyMargin * bound.unit();
  Violation violation;
  const auto fails = [&](Region region, size_t first, size_t step, size_t count) {
    const Sample sample = sampler.pick(first, step, count);
    const double error = rms(sample, &SampledOutput::excess);
    if (error <= floor ||
        error <= sampler.threshold(sampler.legal_errors(sample, legal_forms().first(1)))) {
      return false;
    }
    const double threshold = sampler.threshold(sampler.legal_errors(sample, legal_forms()));
    if (error <= threshold) return false;
    violation = {.rule = Rule::accuracy,
                 .times = kAccuracyMargin * error / threshold,
                 .region = region,
                 .row = first / n,
                 .col = first % n};
    return true;
  };
  const bool failed =
      survey.max > floor &&
      (fails(Region::all, 0, 1, m * n) || fails(Region::row, survey.row * n, 1, n) ||
       fails(Region::column, survey.col, n, m) || fails(Region::element, survey.element, 1, 1));

  // A narrow output rounds as a cut does. Terms of one size are the least sensitive to a cut.
  const double sensitivity = std::ldexp(survey.rms, kMostCutBits);
  if (got.type == Type::f32 &&
      sensitivity > kTermRounding / std::sqrt(2.0 * double(product.a.cols + 1)) &&
      sensitivity > sampler.input_sensitivity(sampler.pick(0, 1, m * n))) {
    const CutInputs cut =
        detect_cut_inputs(product, bound.claim(), sampler.pick(0, 1, m * n, kCutSample), pool);
    if (cut.bits != 0 && !failed) violation = {Rule::accuracy};
    if (cut.explains) violation.cause = {Fault::inputs_cut, {}, cut.bits};
  }
  return violation;
}

Cause measure_accuracy(const Problem& problem, const Bound& bound, const MatrixView& got,
                       const Survey& survey, pthreadpool_t pool, Verdict& verdict) {
  const Sampler sampler(problem, bound, got, pool);
  const Sample spread = sampler.pick(0, 1, got.rows * got.cols);
  if (spread.empty()) return {};
  const std::vector<double> legal = sampler.legal_errors(spread, legal_forms());
  const double sensitivity = sampler.input_sensitivity(spread);
  const auto bits = [](double at_zero_bits, double error) {
    return std::clamp(std::log2(at_zero_bits / error), 0.0,
                      double{std::numeric_limits<double>::digits});
  };
  verdict.detectable = sampler.threshold(legal);
  verdict.detectable_bits = bits(sensitivity, verdict.detectable);
  if (survey.rms == 0) return {};
  verdict.input_bits = bits(sensitivity, survey.rms);
  verdict.sum_bits =
      bits(std::ldexp(legal[0], accumulator_format(bound.claim()).precision), survey.rms);
  if (survey.max >= kWidespreadPeak * survey.rms || verdict.input_bits <= kLeastBits) return {};
  return {Fault::imprecise, {}, int(std::lround(verdict.input_bits)), verdict.sum_bits};
}

}  // namespace ulpscope
