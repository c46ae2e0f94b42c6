// One threaded pass over an output, which finds what is wrong and measures the rest.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "ulpscope/compare/verdict/accuracy.h"
#include "ulpscope/compare/verdict/metrics_builder.h"

namespace ulpscope {

// The few elements with the highest scores, highest first.
class Ranking {
 public:
  static constexpr size_t kSize = 3;
  [[nodiscard]] double threshold() const { return top_.size() < kSize ? -1 : top_.back().first; }
  void offer(double score, size_t index);
  [[nodiscard]] const std::vector<std::pair<double, size_t>>& top() const { return top_; }

 private:
  std::vector<std::pair<double, size_t>> top_;
};

// Sums over the finite outputs that were judged. An error is what the output's rounding leaves.
struct Moments {
  double count = 0, values = 0, value_squares = 0, errors = 0, error_squares = 0;

  void operator+=(const Moments& other) {
    *this = {count + other.count, values + other.values, value_squares + other.value_squares,
             errors + other.errors, error_squares + other.error_squares};
  }
};

struct Scan {
  explicit Scan(Type type) : metrics(type) {}

  MetricsBuilder metrics;
  std::vector<size_t> wrong;       // Row-major indices, in order.
  std::vector<size_t> overflowed;  // Likewise those that only an overflowing sum excuses.
  Ranking worst, worst_wrong;
  uint64_t exact = 0, unjudged = 0, excused = 0;
  uint64_t hidden = 0;  // By an activation, so that they are no evidence of accuracy.
  double bound_used = 0, scaled_squares = 0;
  Survey survey;
  Moments moments;
};

// Both take a row-major `got`. Outputs that hold a NaN `poison` are wrong whatever is expected.
Scan scan_rounded(const Problem& problem, const Bound& bound, const Tensor& got,
                  std::optional<uint32_t> poison, pthreadpool_t pool);

// For results that must match bit for bit. `expected` has the type of `got`.
Scan scan_bits(const Tensor& expected, const Arithmetic& arithmetic, const Tensor& got,
               std::optional<uint32_t> poison, pthreadpool_t pool);

}  // namespace ulpscope
