#include "ulpscope/compare/verdict/accuracy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "ulpscope/compare/verdict/cut_inputs.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

using Sample = std::vector<SampledOutput>;

template <class Range, class Projection = std::identity>
double rms(const Range& values, Projection projection = {}) {
  double squares = 0;
  for (const auto& value : values) squares += std::pow(std::invoke(projection, value), 2);
  return values.empty() ? 0 : std::sqrt(squares / double(values.size()));
}

class Sampler {
 public:
  Sampler(const Problem& problem, const Claim& claim, const Bound& bound, const MatrixView& got,
          pthreadpool_t pool)
      : expected_(problem.expected.matrix()),
        product_(as_product(problem.operands)),
        claim_(claim),
        bound_(bound),
        got_(got),
        pool_(pool) {}

  // Outputs first + i * step for a spread of i below `count`, but for those with nothing to judge.
  // By default there are fewer where sums are long.
  [[nodiscard]] Sample pick(size_t first, size_t step, size_t count, size_t wanted = 0) const {
    if (wanted == 0) wanted = std::clamp<size_t>((1 << 15) / product_.a.cols, 4, 32);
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
          const Emulated result = emulate(terms, claim_, forms[f]);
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

  // The RMS of error / S that inputs rounded to p bits would cause, times 2^p. One such rounding is
  // off by 0.425 * 2^-p in RMS, and a term has two.
  [[nodiscard]] double input_sensitivity(const Sample& sample) const {
    return rms(sample, [&](const SampledOutput& output) {
      const Terms terms = terms_of(product_, output.row, output.col);
      double squares = std::pow(terms.beta * terms.c, 2) / 2;
      for (size_t t = 0; t < terms.size(); ++t) squares += terms.term(t) * terms.term(t);
      return 0.6 * std::sqrt(squares) / output.scale;
    });
  }

 private:
  MatrixView expected_;
  Product product_;
  Claim claim_;
  const Bound& bound_;
  MatrixView got_;
  pthreadpool_t pool_;
};

}  // namespace

Accuracy judge_accuracy(const Problem& problem, const Claim& claim, const Bound& bound,
                        const MatrixView& got, const Survey& survey, bool thorough,
                        pthreadpool_t pool) {
  Accuracy accuracy;
  const double floor = kAccuracyMargin * bound.unit();
  if (survey.max <= floor && !thorough) return accuracy;

  const Sampler sampler(problem, claim, bound, got, pool);
  const size_t m = got.rows, n = got.cols;
  const Sample spread = sampler.pick(0, 1, m * n);
  const auto fails = [&](const Sample& sample, const std::string& place) {
    const double error = rms(sample, &SampledOutput::excess);
    if (error <= floor ||
        error <= sampler.threshold(sampler.legal_errors(sample, legal_forms().first(1)))) {
      return false;
    }
    const double threshold = sampler.threshold(sampler.legal_errors(sample, legal_forms()));
    if (error <= threshold) return false;
    accuracy.failure =
        fmt::format("{} is {:.3g} times that of the worst legal order; the limit is {}", place,
                    kAccuracyMargin * error / threshold, kAccuracyMargin);
    return true;
  };
  const bool failed =
      fails(spread, "the RMS error") ||
      fails(sampler.pick(survey.row * n, 1, n), fmt::format("the error in row {}", survey.row)) ||
      fails(sampler.pick(survey.col, n, m), fmt::format("the error in column {}", survey.col)) ||
      fails(sampler.pick(survey.element, 1, 1),
            fmt::format("the error at [{}, {}]", survey.element / n, survey.element % n));
  accuracy.widespread = failed && survey.max < 12 * survey.rms;
  if ((!failed && !thorough) || spread.empty()) return accuracy;

  const std::vector<double> legal = sampler.legal_errors(spread, legal_forms());
  const double sensitivity = sampler.input_sensitivity(spread);
  const auto bits = [](double at_zero_bits, double error) {
    return std::clamp(std::log2(at_zero_bits / error), 0.0, 53.0);
  };
  accuracy.detectable = sampler.threshold(legal);
  accuracy.detectable_bits = bits(sensitivity, accuracy.detectable);
  if (survey.rms == 0) return accuracy;
  accuracy.input_bits = bits(sensitivity, survey.rms);
  accuracy.sum_bits = bits(std::ldexp(legal[0], accumulator_format(claim).precision), survey.rms);
  // A narrow output rounds as a cut does, and a smaller error cannot hide one. After a failure,
  // this only serves to correct a figure that other errors have lowered.
  if (got.type == Type::f32 && accuracy.input_bits < 12 &&
      (!failed || accuracy.input_bits < 10.5)) {
    const CutInputs cut = detect_cut_inputs(as_product(problem.operands), claim,
                                            sampler.pick(0, 1, m * n, kCutSample), pool);
    if (cut.explains) accuracy.input_bits = accuracy.cut_bits = cut.bits;
    if (cut.bits != 0 && !failed) {
      accuracy.failure = "output by output, the error is what narrower inputs would cause";
    }
  }
  return accuracy;
}

}  // namespace ulpscope
