#include "ulpscope/compare/verdict/scan.h"

#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/compare/verdict/scan.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/parallel.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::HWY_NAMESPACE {
namespace {

bool is_within(double got, double expected, double allowed) {
  const double error = std::abs(got - expected);
  return (error <= allowed) & (error < kInfinity);
}

// Zero where it is not finite.
double error_of(double got, double expected) {
  const double error = std::abs(got - expected);
  return error < kInfinity ? error : 0;
}

HWY_FLATTEN size_t count_outside(const double* got, const double* expected, const double* allowed,
                                 size_t count) {
  size_t outside = 0;
#pragma omp simd reduction(+ : outside)
  for (size_t j = 0; j < count; ++j) outside += is_within(got[j], expected[j], allowed[j]) ? 0 : 1;
  return outside;
}

HWY_FLATTEN Moments moments_of(const double* got, const double* expected, const double* stored,
                               size_t count) {
  double judged = 0, values = 0, value_squares = 0, errors = 0, error_squares = 0;
#pragma omp simd reduction(+ : judged, values, value_squares, errors, error_squares)
  for (size_t j = 0; j < count; ++j) {
    const double wanted = expected[j], difference = got[j] - wanted;
    const bool is_finite = std::abs(difference) < kInfinity;
    const double value = is_finite ? wanted : 0;
    const double beyond =
        std::copysign(larger(error_of(got[j], wanted) - stored[j], 0), difference);
    judged += is_finite ? 1 : 0;
    values += value;
    value_squares += value * value;
    errors += beyond;
    error_squares += beyond * beyond;
  }
  return {judged, values, value_squares, errors, error_squares};
}

// Adds each squared excess to its column, and returns their sum. GCC vectorises these loops only
// while they are apart.
HWY_FLATTEN double survey_run(const double* got, const double* expected,
                              const Allowances& allowances, size_t first, size_t count,
                              double least_normal, float* columns, Scan& scan) {
  double used = scan.bound_used, max = 0, squares = 0, scaled_squares = 0, excesses[kRun];
  uint64_t exact = 0, unjudged = 0;
#pragma omp simd reduction(max : used) reduction(+ : exact, unjudged)
  for (size_t j = 0; j < count; ++j) {
    const double allowed = allowances.total[j], scale = allowances.scale[j];
    const double share = error_of(got[j], expected[j]) / allowed;
    used = larger(allowed > 0 ? share : 0, used);
    exact += allowed == 0 ? 1 : 0;
    // Where the result itself underflows, there is nothing to say.
    unjudged += ((allowed >= scale) & (scale >= least_normal) & (allowed < kInfinity)) ? 1 : 0;
  }
#pragma omp simd reduction(max : max) reduction(+ : squares, scaled_squares)
  for (size_t j = 0; j < count; ++j) {
    const double error = error_of(got[j], expected[j]), scale = allowances.scale[j];
    const double scaled = excess(error, 0, scale);
    scaled_squares += scaled * scaled;
    excesses[j] = excess(error, allowances.absolute[j], scale);
    max = larger(excesses[j], max);
    squares += excesses[j] * excesses[j];
  }
  for (size_t j = 0; j < count; ++j) columns[j] += float(excesses[j] * excesses[j]);
  scan.moments += moments_of(got, expected, allowances.stored, count);
  scan.bound_used = used;
  scan.exact += exact;
  scan.unjudged += unjudged;
  scan.scaled_squares += scaled_squares;
  if (max > scan.survey.max) {
    scan.survey = {max, first + (std::find(excesses, excesses + count, max) - excesses)};
  }
  return squares;
}

}  // namespace
}  // namespace ulpscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope {

HWY_EXPORT(count_outside);
HWY_EXPORT(survey_run);

namespace {

constexpr size_t kMaxScans = 64;

// Splits `count` units of `size` elements among at most kMaxScans scans, and merges those in order.
// The split does not depend on the pool, so neither does the result.
Scan scan_in_parts(Type type, size_t count, size_t size, pthreadpool_t pool,
                   const std::function<void(size_t, size_t, size_t, Scan&)>& body) {
  const size_t grain = std::max(1 + (1 << 15) / size, ceil_div(count, kMaxScans));
  std::vector<Scan> parts(ceil_div(count, grain), Scan(type));
  parallel_for(pool, count, grain, [&](size_t begin, size_t end) {
    body(begin / grain, begin, end, parts[begin / grain]);
  });
  Scan& all = parts[0];
  for (const Scan& part : std::span(parts).subspan(1)) {
    all.metrics.merge(part.metrics);
    all.wrong.insert(all.wrong.end(), part.wrong.begin(), part.wrong.end());
    for (const auto& [score, index] : part.worst.top()) all.worst.offer(score, index);
    for (const auto& [score, index] : part.worst_wrong.top()) all.worst_wrong.offer(score, index);
    all.overflowed.insert(all.overflowed.end(), part.overflowed.begin(), part.overflowed.end());
    all.excused += part.excused;
    all.hidden += part.hidden;
    all.moments += part.moments;
    all.exact += part.exact;
    all.unjudged += part.unjudged;
    all.bound_used = std::max(all.bound_used, part.bound_used);
    all.scaled_squares += part.scaled_squares;
    if (part.survey.max > all.survey.max) all.survey = part.survey;
  }
  return std::move(all);
}

// Adds a run to the metrics and rankings. Those of `scan.wrong` from `first` on lie in it.
void measure(std::span<const double> got, const double* expected, size_t first, Scan& scan) {
  double ulps[kRun];
  if (scan.metrics.add(got, {expected, got.size()}, ulps) > std::max(0.0, scan.worst.threshold())) {
    for (size_t j = 0; j < got.size(); ++j) {
      if (ulps[j] > 0) scan.worst.offer(ulps[j], first + j);
    }
  }
  for (auto at = std::ranges::lower_bound(scan.wrong, first); at != scan.wrong.end(); ++at) {
    scan.worst_wrong.offer(ulps[*at - first], *at);
  }
}

bool holds_poison(const Tensor& got, size_t index, double value, std::optional<uint32_t> poison) {
  return std::isnan(value) && load_bits(got.data(), got.type, index) == poison;
}

// Images do not promise to keep a NaN's payload, or a subnormal.
bool image_excuses(const Arithmetic& arithmetic, Type type, double got, double expected) {
  if (!arithmetic.image_input && !arithmetic.image_output) return false;
  if (type != Type::f32 && type != Type::f16) return false;
  if (std::isnan(expected)) return std::isnan(got);
  const bool may_flush = type == Type::f32 || arithmetic.image_output || arithmetic.flush_f16;
  return may_flush && got == 0 && expected != 0 &&
         std::abs(expected) < format_of(type).min_normal();
}

}  // namespace

void Ranking::offer(double score, size_t index) {
  if (score <= threshold()) return;
  const auto lower =
      std::ranges::find_if(top_, [&](const auto& entry) { return entry.first < score; });
  top_.emplace(lower, score, index);
  top_.resize(std::min(top_.size(), kSize));
}

Scan scan_rounded(const Problem& problem, const Bound& bound, const Tensor& got,
                  std::optional<uint32_t> poison, pthreadpool_t pool) {
  const MatrixView matrix = got.matrix();
  const size_t m = matrix.rows, n = matrix.cols;
  const double least_normal = format_of(got.type).min_normal();
  std::vector<float> rows(m);
  std::vector<std::vector<float>> columns(kMaxScans);
  Scan all =
      scan_in_parts(got.type, m, n, pool, [&](size_t part, size_t begin, size_t end, Scan& scan) {
        columns[part].resize(n);
        Allowances allowances;
        double values[kRun], judged[kRun];
        for (size_t row = begin; row < end; ++row) {
          for (size_t col = 0; col < n; col += kRun) {
            const size_t count = std::min(kRun, n - col), first = row * n + col;
            const double* const expected = &problem.expected.as<double>()[first];
            matrix.read_run(row, col, {values, count});
            std::copy_n(values, count, judged);
            bound.fill(row, col, count, allowances);
            for (size_t j = 0; j < count && problem.operands.activation; ++j) {
              const double sum = problem.sums.as<double>()[first + j];
              if (bound.activation().is_outside(values[j])) {
                allowances.total[j] = 0;
              } else if (bound.activation().hides(sum, values[j])) {
                judged[j] = NAN;
                ++scan.hidden;
              }
              // Where the reference clamps, a right output has no error, or a huge relative one.
              if (bound.activation().hides(sum, expected[j]) &&
                  HWY_NAMESPACE::is_within(values[j], expected[j], allowances.total[j])) {
                scan.metrics.set_aside(values[j], expected[j]);
              }
            }
            size_t outside =
                HWY_DYNAMIC_DISPATCH(count_outside)(values, expected, allowances.total, count);
            for (size_t j = 0; outside != 0; ++j) {
              if (HWY_NAMESPACE::is_within(values[j], expected[j], allowances.total[j])) continue;
              --outside;
              const Excuse excuse = holds_poison(got, first + j, values[j], poison)
                                        ? Excuse::none
                                        : bound.excuse(row, col + j, values[j]);
              if (excuse == Excuse::none) {
                scan.wrong.push_back(first + j);
                continue;
              }
              if (excuse == Excuse::if_sums_overflow) scan.overflowed.push_back(first + j);
              // The right infinity or NaN needs no excuse, and nor does a NaN that an activation
              // took.
              if (std::isnan(expected[j]) && bound.activation().may_come_of_nan(values[j])) {
                values[j] = NAN;
              }
              scan.excused += uint64_t{std::abs(ulp_error(values[j], expected[j], got.type)) > 1};
              judged[j] = NAN;
            }
            rows[row] +=
                float(HWY_DYNAMIC_DISPATCH(survey_run)(judged, expected, allowances, first, count,
                                                       least_normal, &columns[part][col], scan));
            measure({values, count}, expected, first, scan);
          }
        }
      });
  for (const std::vector<float>& part : std::span(columns).subspan(1)) {
    std::ranges::transform(part, columns[0], columns[0].begin(), std::plus<>());
  }
  all.survey.rms = std::sqrt(std::reduce(rows.begin(), rows.end(), 0.0) /
                             double(std::max<size_t>(m * n - all.hidden, 1)));
  all.survey.row = std::ranges::max_element(rows) - rows.begin();
  all.survey.col = std::ranges::max_element(columns[0]) - columns[0].begin();
  return all;
}

Scan scan_bits(const Tensor& expected, const Arithmetic& arithmetic, const Tensor& got,
               std::optional<uint32_t> poison, pthreadpool_t pool) {
  const Type type = got.type;
  const size_t total = got.count();
  const size_t runs = ceil_div(total, kRun);
  return scan_in_parts(
      type, runs, kRun / 16, pool, [&](size_t, size_t begin, size_t end, Scan& scan) {
        for (size_t first = begin * kRun; first < std::min(end * kRun, total); first += kRun) {
          const size_t count = std::min(kRun, total - first), start = storage_bytes(type, first);
          scan.exact += count;
          if (std::memcmp(got.data() + start, expected.data() + start,
                          ceil_div(count * bit_width(type), 8)) == 0) {
            scan.metrics.add_equal(count);
            continue;
          }
          double values[kRun], wanted[kRun];
          widen(got.data(), type, first, {values, count});
          widen(expected.data(), type, first, {wanted, count});
          for (size_t j = 0; j < count; ++j) {
            const size_t index = first + j;
            if (load_bits(got.data(), type, index) == load_bits(expected.data(), type, index)) {
              continue;
            }
            if (!holds_poison(got, index, values[j], poison) &&
                image_excuses(arithmetic, type, values[j], wanted[j])) {
              scan.excused += uint64_t{!std::isnan(values[j])};
            } else {
              scan.wrong.push_back(index);
            }
          }
          measure({values, count}, wanted, first, scan);
        }
      });
}

}  // namespace ulpscope
#endif
