#include "ulpscope/compare/verdict/accuracy.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/verdict/sampler.h"
#include "ulpscope/compare/verdict/scan.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// Outputs are examined one by one until they have this many terms, which take a form about 0.1 s.
constexpr size_t kExaminedTerms = 1 << 24, kLeastExamined = 512, kExaminedAtOnce = 64;
// Errors that are spread over all outputs have no peak of this many times their RMS.
constexpr double kWidespreadPeak = 12;
// Nor, from a few outputs on, does one of them hold this share of the squared error.
constexpr double kLoneShare = 0.9999, kFewOutputs = 4;
// Below so many bits, values are not imprecise but unrelated.
constexpr double kLeastBits = 4;
// An error that is like more bits than these is too small to hide a cut to TF32's 11.
constexpr int kMostCutBits = 12;

using Errors = std::vector<std::vector<double>>;  // Of each form, in each output.

double worst_rms(const Errors& legal) {
  double worst = 0;
  for (const std::vector<double>& own : legal) worst = std::max(worst, rms(own));
  return worst;
}

class Examination {
 public:
  Examination(const Problem& problem, const Bound& bound, const MatrixView& got, pthreadpool_t pool)
      : sampler(problem, bound, got, pool),
        product_(as_product(problem.operands)),
        bound_(bound),
        got_(got),
        pool_(pool),
        budget_(std::max(kLeastExamined, kExaminedTerms / product_.a.cols)) {}

  // The RMS of a sample of these outputs against the worst form's. The plain loop mostly settles
  // it.
  [[nodiscard]] Violation together(Region region, size_t first, size_t step, size_t count) const {
    const Sample sample = sampler.pick(first, step, count);
    const double error = rms(sample, &SampledOutput::excess);
    double legal = bound_.unit();
    for (const size_t forms : {size_t{1}, legal_forms(bound_.claim()).size()}) {
      if (error > kAccuracyMargin * legal) legal = worst_rms(sampler.legal_errors(sample, forms));
    }
    return error > kAccuracyMargin * legal ? at(first, region, error / legal) : Violation{};
  }

  // Every output whose error is more than the plain loop explains in the best of a sample.
  [[nodiscard]] Violation singly(const Survey& survey) const {
    const Errors plain = sampler.legal_errors(sampler.pick(0, 1, got_.rows * got_.cols), 1);
    const double level =
        kAccuracyMargin * (plain[0].empty() ? bound_.unit() : std::ranges::min(plain[0]));
    if (survey.max <= level) return {};
    return first_among(sampler.suspects(level), [&](size_t index) {
      const std::optional<SampledOutput> output = sampler.at(index);
      if (!output) return Violation{};
      const double times =
          output->excess / sampler.legal_error(*output, output->excess / kAccuracyMargin);
      return times > kAccuracyMargin ? at(index, Region::element, times) : Violation{};
    });
  }

  // The bound lets a sum overflow if any order could make it.
  [[nodiscard]] Violation overflows(std::span<const size_t> overflowed) const {
    return first_among(overflowed, [&](size_t index) {
      return may_overflow(product_, index / got_.cols, index % got_.cols, bound_.claim(),
                          format_of(got_.type))
                 ? Violation{}
                 : at(index, Region::overflow, 0);
    });
  }

  const Sampler sampler;

 private:
  [[nodiscard]] Violation at(size_t index, Region region, double times) const {
    return {.rule = Rule::accuracy,
            .times = times,
            .region = region,
            .row = index / got_.cols,
            .col = index % got_.cols};
  }

  [[nodiscard]] Violation first_among(std::span<const size_t> indices,
                                      const std::function<Violation(size_t)>& examine) const {
    for (size_t first = 0; first < std::min(indices.size(), budget_); first += kExaminedAtOnce) {
      std::vector<Violation> found(std::min(kExaminedAtOnce, indices.size() - first));
      parallel_for(pool_, found.size(), 1 + budget_ / (4 * kLeastExamined),
                   [&](size_t begin, size_t end) {
                     for (size_t i = begin; i < end; ++i) found[i] = examine(indices[first + i]);
                   });
      for (const Violation& violation : found) {
        if (violation) return violation;
      }
    }
    return {};
  }

  Product product_;
  const Bound& bound_;
  MatrixView got_;
  pthreadpool_t pool_;
  size_t budget_;
};

}  // namespace

Violation judge_accuracy(const Problem& problem, const Bound& bound, const MatrixView& got,
                         const Scan& scan, pthreadpool_t pool) {
  const Examination examine(problem, bound, got, pool);
  const Survey& survey = scan.survey;
  const size_t m = got.rows, n = got.cols;
  const bool is_large = survey.max > kAccuracyMargin * bound.unit();
  Violation violation = examine.overflows(scan.overflowed);
  if (violation) return violation;
  if (is_large || bound.flushes_inputs()) violation = examine.together(Region::all, 0, 1, m * n);
  if (is_large && !violation) violation = examine.together(Region::row, survey.row * n, 1, n);
  if (is_large && !violation) violation = examine.together(Region::column, survey.col, n, m);
  if (is_large && !violation) violation = examine.singly(survey);

  // A narrow output rounds as a cut does.
  const Sampler& sampler = examine.sampler;
  const double sensitivity = std::ldexp(survey.rms, kMostCutBits);
  if (got.type == Type::f32 && sensitivity > sampler.least_sensitivity() &&
      sensitivity > sampler.input_sensitivity(sampler.pick(0, 1, m * n))) {
    // A subnormal of the claimed format has fewer bits, which looks like a further cut.
    Sample sample = sampler.pick(0, 1, m * n, kCutSample);
    std::erase_if(sample, [](const SampledOutput& output) {
      return std::ldexp(output.absolute, kMostCutBits) > output.scale;
    });
    const CutInputs cut =
        detect_cut_inputs(as_product(problem.operands), bound.arithmetic(), sample, pool);
    if (cut.bits != 0 && !violation) violation = {Rule::accuracy};
    if (cut.explains) violation.cause = {Fault::inputs_cut, {}, cut.bits};
  }
  return violation;
}

void measure_accuracy(const Problem& problem, const Bound& bound, const MatrixView& got,
                      const Survey& survey, pthreadpool_t pool, Verdict& verdict) {
  const Sampler sampler(problem, bound, got, pool);
  const Sample spread = sampler.pick(0, 1, got.rows * got.cols);
  if (spread.empty()) return;
  const Errors legal = sampler.legal_errors(spread, legal_forms(bound.claim()).size());
  const double sensitivity = sampler.input_sensitivity(spread);
  const auto bits = [](double at_zero_bits, double error) {
    return std::clamp(std::log2(at_zero_bits / error), 0.0,
                      double{std::numeric_limits<double>::digits});
  };
  // A further error may undo the present one, lose to the output's rounding, and has the absolute
  // allowance taken off. What is left fails this very sample, by the triangle inequality.
  const Format output = format_of(got.type);
  const double unit = std::ldexp(1.0, -output.precision);
  const double hidden = rms(spread, [&](const SampledOutput& o) {
    return (std::abs(o.got - o.expected) + unit * std::abs(o.got) + output.min_subnormal() +
            o.absolute) /
           o.scale;
  });
  verdict.detectable = (kAccuracyMargin * worst_rms(legal) + hidden) / (1 - 2 * unit);
  verdict.detectable_bits = bits(sensitivity, verdict.detectable);
  if (survey.rms == 0) return;
  verdict.input_bits = bits(sensitivity, survey.rms);
  Arithmetic plain{{bound.claim().accumulate}};
  const double in_order = rms(spread, [&](const SampledOutput& o) {
    return emulate(sampler.terms(o.row, o.col), plain, {}).likely_error / o.scale;
  });
  verdict.sum_bits =
      bits(std::ldexp(in_order, accumulator_format(plain.claim).precision), survey.rms);
}

Cause likeness(const Problem& problem, const Bound& bound, const MatrixView& got,
               const Survey& survey, pthreadpool_t pool, const Verdict& verdict) {
  if (verdict.input_bits <= kLeastBits) return {};
  const Sample sample =
      Sampler(problem, bound, got, pool).pick(0, 1, got.rows * got.cols, kCutSample);
  const Product product = as_product(problem.operands);
  // A few outputs past the bound kept the accuracy layer from looking for a cut.
  if (verdict.wrong != 0 && got.type == Type::f32) {
    const CutInputs cut = detect_cut_inputs(product, bound.arithmetic(), sample, pool);
    if (cut.explains) return {Fault::inputs_cut, {}, cut.bits};
  }
  if (follows_half_products(product, sample, pool)) {
    return {Fault::products_cut, {}, format_of(Type::f16).precision};
  }
  const auto count = double(got.rows * got.cols);
  const double peak = count < kFewOutputs
                          ? kWidespreadPeak
                          : std::min(kWidespreadPeak, std::sqrt(kLoneShare * count));
  if (survey.max >= peak * survey.rms) return {};
  return {Fault::imprecise, {}, int(std::lround(verdict.input_bits)), verdict.sum_bits};
}

}  // namespace ulpscope
