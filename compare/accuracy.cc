#include "ulpscope/compare/accuracy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/emulation.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

struct Output {
  size_t row, col;
  double expected, scale, excess;
};

class Sampler {
 public:
  Sampler(const Problem& problem, const Claim& claim, const Bound& bound, const MatrixView& got,
          pthreadpool_t pool)
      : problem_(problem),
        product_(as_product(problem.operands)),
        claim_(claim),
        bound_(bound),
        got_(got),
        pool_(pool) {}

  // Outputs first + i * step for a spread of i below `count`, but for those with nothing to judge.
  [[nodiscard]] std::vector<Output> pick(size_t first, size_t step, size_t count) const {
    const size_t wanted = std::min(count, std::clamp<size_t>((1 << 15) / product_.a.cols, 4, 32));
    std::vector<Output> outputs;
    for (size_t i = 0; i < wanted; ++i) {
      // A large prime step visits each i once, and falls into no row's or tile's rhythm.
      const size_t index = first + i * 2654435761U % count * step;
      const size_t row = index / got_.cols, col = index % got_.cols;
      const double expected = problem_.expected.matrix().at(row, col), got = got_.at(row, col);
      const Allowance allowance = bound_.at(row, col);
      if (allowance.scale == 0 || !std::isfinite(expected - got)) continue;
      const double error = std::abs(got - expected);
      if (error > allowance.total && bound_.excuses(row, col, got)) continue;
      outputs.push_back({row, col, expected, allowance.scale,
                         excess(error, allowance.absolute, allowance.scale)});
    }
    return outputs;
  }

  // For each form, the RMS of its error / S.
  [[nodiscard]] std::vector<double> emulate(const std::vector<Output>& outputs,
                                            std::span<const Form> forms) const {
    std::vector<double> errors(outputs.size() * forms.size());
    const size_t grain = 1 + (1 << 16) / (product_.a.cols * forms.size());
    parallel_for(pool_, outputs.size(), grain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const Output& output = outputs[i];
        const Terms terms = terms_of(product_, output.row, output.col);
        for (size_t f = 0; f < forms.size(); ++f) {
          errors[f * outputs.size() + i] =
              emulated_error(terms, output.expected, claim_, forms[f]) / output.scale;
        }
      }
    });
    std::vector<double> result;
    for (size_t f = 0; f < forms.size(); ++f) {
      result.push_back(rms(std::span(errors).subspan(f * outputs.size(), outputs.size())));
    }
    return result;
  }

  [[nodiscard]] double threshold(const std::vector<Output>& outputs,
                                 std::span<const Form> forms) const {
    return kAccuracyMargin * std::max(bound_.unit(), std::ranges::max(emulate(outputs, forms)));
  }

  // The RMS of error / S that inputs rounded to p bits would cause, times 2^p. One such rounding is
  // off by 0.425 * 2^-p in RMS, and a term has two.
  [[nodiscard]] double input_sensitivity(const std::vector<Output>& outputs) const {
    std::vector<double> norms;
    for (const Output& output : outputs) {
      const Terms terms = terms_of(product_, output.row, output.col);
      double squares = std::pow(terms.beta * terms.c, 2) / 2;
      for (size_t t = 0; t < terms.size(); ++t) squares += terms.term(t) * terms.term(t);
      norms.push_back(0.6 * std::sqrt(squares) / output.scale);
    }
    return rms(norms);
  }

  template <class Range, class Projection = std::identity>
  static double rms(const Range& values, Projection projection = {}) {
    double squares = 0;
    for (const auto& value : values) squares += std::pow(std::invoke(projection, value), 2);
    return values.empty() ? 0 : std::sqrt(squares / double(values.size()));
  }

 private:
  const Problem& problem_;
  Product product_;
  Claim claim_;
  const Bound& bound_;
  MatrixView got_;
  pthreadpool_t pool_;
};

}  // namespace

Accuracy judge_accuracy(const Problem& problem, const Arithmetic& arithmetic, const Bound& bound,
                        const MatrixView& got, const Survey& survey, bool thorough,
                        pthreadpool_t pool) {
  Accuracy accuracy;
  const double floor = kAccuracyMargin * bound.unit();
  if (survey.max <= floor && !thorough) return accuracy;

  const Sampler sampler(problem, arithmetic.claim, bound, got, pool);
  const size_t m = got.rows, n = got.cols;
  const std::vector<Output> spread = sampler.pick(0, 1, m * n);
  const auto plain = legal_forms().first(1);
  const auto fails = [&](const std::vector<Output>& outputs, const std::string& place) {
    const double rms = Sampler::rms(outputs, &Output::excess);
    if (rms <= floor || rms <= sampler.threshold(outputs, plain)) return false;
    const double threshold = sampler.threshold(outputs, legal_forms());
    if (rms <= threshold) return false;
    accuracy.failure =
        fmt::format("{} is {:.3g} times that of the worst legal order; the limit is {}", place,
                    kAccuracyMargin * rms / threshold, kAccuracyMargin);
    return true;
  };
  accuracy.widespread = fails(spread, "the RMS error");
  const bool failed =
      accuracy.widespread ||
      fails(sampler.pick(survey.row * n, 1, n), fmt::format("the error in row {}", survey.row)) ||
      fails(sampler.pick(survey.col, n, m), fmt::format("the error in column {}", survey.col)) ||
      fails(sampler.pick(survey.element, 1, 1),
            fmt::format("the error at [{}, {}]", survey.element / n, survey.element % n));
  if ((!failed && !thorough) || spread.empty()) return accuracy;

  const std::vector<double> legal = sampler.emulate(spread, legal_forms());
  accuracy.rms = Sampler::rms(spread, &Output::excess);
  accuracy.detectable = kAccuracyMargin * std::max(bound.unit(), std::ranges::max(legal));
  const auto bits = [](double at_zero_bits, double error) {
    return std::clamp(std::log2(at_zero_bits / error), 0.0, 24.0);
  };
  const double sensitivity = sampler.input_sensitivity(spread);
  accuracy.detectable_bits = bits(sensitivity, accuracy.detectable);
  if (accuracy.rms > 0) {
    accuracy.input_bits = bits(sensitivity, accuracy.rms);
    accuracy.sum_bits =
        bits(std::ldexp(legal[0], accumulator_format(arithmetic.claim).precision), accuracy.rms);
  }
  return accuracy;
}

}  // namespace ulpscope
