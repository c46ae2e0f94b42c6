#include "ulpscope/compare/verdict/metrics.h"

#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/compare/verdict/metrics.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ulpscope/compare/verdict/metrics_builder.h"
#include "ulpscope/reference/numbers.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::HWY_NAMESPACE {
namespace {

// A double's bits, down to the third of its fraction, number the bins.
constexpr int kBinShift = 49;
constexpr int64_t kBinBias = (std::bit_cast<int64_t>(0x1p-40) >> kBinShift) - 1;

class Measure {
 public:
  explicit Measure(Type type) {
    if (is_integer(type)) return;
    const Format format = format_of(type);
    min_normal_ = format.min_normal();
    epsilon_ = std::ldexp(1.0, 1 - format.precision);
    min_unit_ = format.min_subnormal();
    overflow_ = 2 * binade(format.max);
  }

  // An infinity stands for the first power of two past the range, or any larger expected value.
  [[nodiscard]] double difference(double got, double expected) const {
    const double magnitude = std::abs(expected);
    const double stand_in = std::copysign(larger(magnitude, overflow_), got);
    const double error = (std::abs(got) == kInfinity ? stand_in : got) - expected;
    const bool same = (got == expected) | ((got != got) & (expected != expected));
    return same ? 0 : error == error ? error : kInfinity;
  }

  [[nodiscard]] double unit(double expected) const {
    const double just_below = finite(expected) * (1 - 0x1p-53);
    return larger(binade(just_below) * epsilon_, min_unit_);
  }

  [[nodiscard]] double size(double expected) const { return larger(finite(expected), min_normal_); }

 private:
  static double finite(double x) { return std::abs(x) < kInfinity ? std::abs(x) : 1; }

  double min_normal_ = 1, epsilon_ = 0, min_unit_ = 1, overflow_ = kInfinity;
};

HWY_FLATTEN void measure_run(Type type, const double* got, const double* expected, size_t count,
                             double* ulps, double* relatives) {
  const Measure measure(type);
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const double error = std::abs(measure.difference(got[i], expected[i]));
    ulps[i] = error / measure.unit(expected[i]);
    relatives[i] = error / measure.size(expected[i]);
  }
}

int64_t bin_of(double value) {
  const auto bits = std::bit_cast<uint64_t>(smaller(larger(value, 0x1p-40), 0x1p40));
  return value == 0 ? 0 : int64_t(((bits - 1) >> kBinShift) + 1) - kBinBias;
}

// Returns the largest value.
HWY_FLATTEN double tally_run(const double* values, size_t count, MetricsBuilder::Tally& tally) {
  double max = 0, sum = 0, squares = 0;
  int64_t bins[kRun];
#pragma omp simd reduction(max : max) reduction(+ : sum, squares)
  for (size_t i = 0; i < count; ++i) {
    const double value = values[i];
    max = larger(value, max);
    sum += value;
    squares += value * value;
    bins[i] = bin_of(value);
  }
  tally.max = larger(max, tally.max);
  tally.sum += sum;
  tally.squares += squares;
  if (sum == 0) {
    tally.bins[0] += count;
  } else {
    for (size_t i = 0; i < count; ++i) ++tally.bins[bins[i]];
  }
  return max;
}

}  // namespace
}  // namespace ulpscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope {

HWY_EXPORT(measure_run);
HWY_EXPORT(tally_run);

namespace {

using Tally = MetricsBuilder::Tally;
using HWY_NAMESPACE::bin_of, HWY_NAMESPACE::kBinBias, HWY_NAMESPACE::kBinShift,
    HWY_NAMESPACE::Measure;

constexpr int64_t kLastBin = Tally{}.bins.size() - 1;

double upper_edge(int64_t bin) {
  if (bin == 0 || bin == kLastBin) return bin == 0 ? 0 : kInfinity;
  return std::bit_cast<double>((bin + kBinBias) << kBinShift);
}

void merge_into(Tally& tally, const Tally& other) {
  tally.max = std::max(tally.max, other.max);
  tally.sum += other.sum;
  tally.squares += other.squares;
  for (size_t i = 0; i < tally.bins.size(); ++i) tally.bins[i] += other.bins[i];
}

Distribution summarise(const Tally& tally, uint64_t count) {
  if (tally.max == 0) return {};
  int64_t bin = 0;
  uint64_t seen = tally.bins[0];
  const uint64_t binned = std::reduce(tally.bins.begin(), tally.bins.end());
  const auto percentile = [&](uint64_t percent) {
    while (seen * 100 < binned * percent) seen += tally.bins[++bin];
    return std::min(upper_edge(bin), tally.max);
  };
  return {tally.max,
          tally.sum / double(count),
          std::sqrt(tally.squares / double(count)),
          percentile(50),
          percentile(90),
          percentile(99)};
}

}  // namespace

double ulp_error(double got, double expected, Type type) {
  const Measure measure(type);
  return measure.difference(got, expected) / measure.unit(expected);
}

double relative_error(double got, double expected, Type type) {
  const Measure measure(type);
  return std::abs(measure.difference(got, expected)) / measure.size(expected);
}

double MetricsBuilder::add(std::span<const double> got, std::span<const double> expected,
                           double* ulps) {
  double relatives[kRun];
  HWY_DYNAMIC_DISPATCH(measure_run)
  (type_, got.data(), expected.data(), got.size(), ulps, relatives);
  HWY_DYNAMIC_DISPATCH(tally_run)(relatives, got.size(), relative_);
  count_ += got.size();
  return HWY_DYNAMIC_DISPATCH(tally_run)(ulps, got.size(), ulp_);
}

void MetricsBuilder::add_equal(uint64_t count) {
  ulp_.bins[0] += count;
  relative_.bins[0] += count;
  count_ += count;
}

void MetricsBuilder::set_aside(double got, double expected) {
  const bool is_equal = got == expected;
  --ulp_.bins[is_equal ? 0 : bin_of(std::abs(ulp_error(got, expected, type_)))];
  --relative_.bins[is_equal ? 0 : bin_of(relative_error(got, expected, type_))];
}

void MetricsBuilder::merge(const MetricsBuilder& other) {
  merge_into(ulp_, other.ulp_);
  merge_into(relative_, other.relative_);
  count_ += other.count_;
}

Metrics MetricsBuilder::finish() const {
  Metrics metrics{count_, summarise(ulp_, count_), summarise(relative_, count_), {ulp_.bins[0]}};
  double edge = 0;
  for (int64_t bin = 1; bin <= kLastBin; ++bin) {
    if (ulp_.bins[bin] == 0) continue;
    while (upper_edge(bin) > edge && metrics.histogram.size() < kHistogramBins) {
      edge = std::max(0.5, 2 * edge);
      metrics.histogram.push_back(0);
    }
    metrics.histogram.back() += ulp_.bins[bin];
  }
  return metrics;
}

}  // namespace ulpscope
#endif
