#include "ulpscope/compare/verdict/sampler.h"

#include <algorithm>

#include "ulpscope/compare/verdict/accuracy.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// A sample has about this many terms in all, which take each form a fraction of a millisecond.
constexpr size_t kSampleTerms = 1 << 15, kLeastSample = 4, kMostSample = 32;
// Rounding to p bits is off by 0.425 * 2^-p in RMS, and a term has two factors.
constexpr double kTermRounding = 0.6;

}  // namespace

Sampler::Sampler(const Problem& problem, const Bound& bound, const MatrixView& got,
                 pthreadpool_t pool)
    : expected_(problem.expected.matrix()),
      sums_(problem.sums.matrix()),
      product_(as_product(problem.operands)),
      bound_(bound),
      got_(got),
      pool_(pool) {}

std::optional<SampledOutput> Sampler::at(size_t index) const {
  const size_t row = index / got_.cols, col = index % got_.cols;
  const ActivationBound& activation = bound_.activation();
  const double expected = sums_.at(row, col), output = got_.at(row, col);
  const double got = activation.nearest_sum(output, expected), error = std::abs(got - expected);
  Allowance allowance = bound_.at(row, col);
  allowance.scale /= activation.gain(expected);
  allowance.absolute /= std::min(activation.gain(expected), activation.gain(got));
  if (activation.hides(expected, output)) return std::nullopt;
  if (allowance.scale == 0 || !std::isfinite(error)) return std::nullopt;
  const Excuse excuse = bound_.excuse(row, col, output);
  if (excuse == Excuse::granted ||
      (excuse == Excuse::if_sums_overflow &&
       may_overflow(product_, row, col, bound_.claim(), format_of(got_.type)))) {
    return std::nullopt;
  }
  double absolute = allowance.absolute;
  if (const double flushed = bound_.flushed_inputs(row, col);
      flushed > bound_.unit() * allowance.scale) {
    const auto normal = [&](Type type) { return kept_format(type, bound_.claim()).min_normal(); };
    absolute -= std::max(0.0, flushed - flush_allowance(terms(row, col), normal(product_.a.type),
                                                        normal(product_.b.type)));
  }
  return SampledOutput{
      row, col, got, expected, allowance.scale, excess(error, absolute, allowance.scale), absolute};
}

Sample Sampler::pick(size_t first, size_t step, size_t count, size_t wanted) const {
  if (wanted == 0) wanted = std::clamp(kSampleTerms / product_.a.cols, kLeastSample, kMostSample);
  Sample sample;
  // An activation may hide most outputs.
  const size_t tries = std::min(count, product_.activation ? 16 * wanted : wanted);
  for (size_t i = 0; i < tries && sample.size() < wanted; ++i) {
    if (const auto output = at(first + scattered(i, count) * step)) sample.push_back(*output);
  }
  return sample;
}

std::vector<size_t> Sampler::suspects(double level) const {
  using Scored = std::pair<double, size_t>;
  const size_t m = got_.rows, n = got_.cols;
  // Rounding adds up to about this many units times the share of S that does not cancel.
  const double growth = std::sqrt(double(product_.a.cols)) / 4;
  std::vector<std::vector<Scored>> rows(m);
  parallel_for(pool_, m, 1 + kSampleTerms / n, [&](size_t begin, size_t end) {
    Allowances allowances;
    double got[kRun], expected[kRun];
    for (size_t row = begin; row < end; ++row) {
      for (size_t col = 0; col < n; col += kRun) {
        const size_t count = std::min(kRun, n - col);
        got_.read_run(row, col, {got, count});
        expected_.read_run(row, col, {expected, count});
        bound_.fill(row, col, count, allowances);
        for (size_t j = 0; j < count; ++j) {
          const double error = std::abs(got[j] - expected[j]), scale = allowances.scale[j];
          const double share = excess(error, allowances.absolute[j], scale);
          if (share <= level || error > allowances.total[j]) continue;
          rows[row].emplace_back(share / (1 + growth * std::abs(expected[j]) / scale),
                                 row * n + col + j);
        }
      }
    }
  });
  std::vector<Scored> all;
  for (const std::vector<Scored>& row : rows) all.insert(all.end(), row.begin(), row.end());
  std::ranges::sort(all, std::greater());
  // Large legal errors come in whole rows and columns, so each line's worst goes before the rest.
  std::vector<size_t> leading, rest;
  std::vector<bool> row_seen(m), col_seen(n);
  for (const auto& [score, index] : all) {
    (row_seen[index / n] && col_seen[index % n] ? rest : leading).push_back(index);
    row_seen[index / n] = col_seen[index % n] = true;
  }
  leading.insert(leading.end(), rest.begin(), rest.end());
  return leading;
}

// It is the larger of what the form makes and what is to be expected of it, so that a lucky output
// never sets a harsh standard.
void Sampler::each_error(const SampledOutput& output,
                         const std::function<bool(size_t, double)>& take) const {
  const Terms own = terms(output.row, output.col);
  // A quantised value may need rounding where its parts do not.
  const Terms whole =
      own.size() > product_.a.cols ? terms_of(product_, output.row, output.col) : Terms{};
  const Claim& claim = bound_.claim();
  const double truncation =
      (bound_.sums_runs_in_f22() ? truncation_allowance(own, kF22.precision, kFp8Terms)
       : claim.rounding == Rounding::truncate
           ? truncation_allowance(own, accumulator_format(claim).precision)
           : 0) /
      kAccuracyMargin;
  const std::span<const Form> forms = legal_forms(claim);
  for (size_t f = 0; f < forms.size(); ++f) {
    double error = 0;
    for (const Terms* sum : {&own, &whole}) {
      if (sum->size() == 0) continue;
      const Emulated result = emulate(*sum, bound_.arithmetic(), forms[f]);
      error = std::max({error, std::abs(result.value - output.expected), result.likely_error});
    }
    if (!take(f, std::max(bound_.unit(), (error + truncation) / output.scale))) return;
  }
}

std::vector<std::vector<double>> Sampler::legal_errors(const Sample& sample, size_t forms) const {
  std::vector<std::vector<double>> errors(forms, std::vector<double>(sample.size()));
  parallel_for(pool_, sample.size(), 1 + 2 * kSampleTerms / (product_.a.cols * forms),
               [&](size_t begin, size_t end) {
                 for (size_t i = begin; i < end; ++i) {
                   each_error(sample[i], [&](size_t form, double error) {
                     errors[form][i] = error;
                     return form + 1 < forms;
                   });
                 }
               });
  return errors;
}

double Sampler::legal_error(const SampledOutput& output, double enough) const {
  double worst = 0;
  each_error(output, [&](size_t /*form*/, double error) {
    worst = std::max(worst, error);
    return worst < enough;
  });
  return worst;
}

double Sampler::input_sensitivity(const Sample& sample) const {
  return rms(sample, [&](const SampledOutput& output) {
    const Terms own = terms_of(product_, output.row, output.col);
    double squares = (std::pow(own.beta * own.c, 2) + own.bias * own.bias) / 2;
    for (size_t t = 0; t < own.size(); ++t) squares += own.term(t) * own.term(t);
    return kTermRounding * std::sqrt(squares) / output.scale;
  });
}

double Sampler::least_sensitivity() const {
  if (product_.is_quantised()) return 0;  // Values may be far smaller than their parts.
  return kTermRounding / std::sqrt(2 * double(product_.a.cols + 1));
}

}  // namespace ulpscope
