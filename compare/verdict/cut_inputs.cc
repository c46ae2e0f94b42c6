#include "ulpscope/compare/verdict/cut_inputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "ulpscope/compare/verdict/arithmetic.h"
#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/compare/verdict/vectorised.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// An error over S for each output.
using Series = std::vector<double>;
using Outputs = std::span<const SampledOutput>;

struct Cut {
  int bits;
  bool truncate;
};
constexpr Cut kCuts[] = {{11, false}, {11, true}, {8, false}, {8, true}};

// A steady lean, as truncated sums have, says nothing about the inputs.
Series centred(Series values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
  for (double& value : values) value -= mean;
  return values;
}

struct Fit {
  double slope;  // 1 if the errors contain the prediction, and 0 if they owe it nothing.
  // For errors that owe it nothing and are as likely up as down, this passes z with a probability
  // below exp(-z^2 / 2), however their sizes are distributed.
  double significance;
};

Fit fit(const Series& errors, const Series& predicted) {
  double agreement = 0, spread = 0, size = 0;
  std::set<double> seen;  // Outputs that repeat one another are no further evidence.
  for (size_t i = 0; i < errors.size(); ++i) {
    if (!seen.insert(predicted[i]).second) continue;
    agreement += errors[i] * predicted[i];
    spread += std::pow(errors[i] * predicted[i], 2);
    size += predicted[i] * predicted[i];
  }
  return spread > 0 ? Fit{agreement / size, agreement / std::sqrt(spread)} : Fit{0, 0};
}

// `count` series, of error_of(terms, output, series).
template <class ErrorOf>
std::vector<Series> errors_of(const Product& product, Outputs outputs, size_t count,
                              pthreadpool_t pool, ErrorOf error_of) {
  std::vector<Series> all(count, Series(outputs.size()));
  parallel_for(pool, outputs.size(), 8, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Terms terms = terms_of(product, outputs[i].row, outputs[i].col);
      for (size_t j = 0; j < count; ++j) {
        all[j][i] = error_of(terms, outputs[i], j) / outputs[i].scale;
      }
    }
  });
  std::ranges::transform(all, all.begin(), centred);
  return all;
}

ULPSCOPE_VECTORISED double cut_error(const Terms& terms, const SampledOutput& /*output*/,
                                     size_t cut) {
  const int bits = kCuts[cut].bits;
  const bool truncate = kCuts[cut].truncate;
  double change = 0;
#pragma omp simd reduction(+ : change)
  for (size_t t = 0; t < terms.size(); ++t) {
    change += round_bits(terms.a[t], bits, truncate) * round_bits(terms.b[t], bits, truncate) -
              terms.a[t] * terms.b[t];
  }
  return terms.alpha * change;
}

struct Match {
  int bits = 0;
  double slope = kInfinity;
  Series predicted;
};

// Of the cuts that the errors follow with this significance, the nearest to them in size.
Match find_cut(const Product& product, const Claim& claim, Outputs outputs, double significance,
               pthreadpool_t pool) {
  Series errors;
  for (const SampledOutput& output : outputs) {
    errors.push_back((output.got - output.expected) / output.scale);
  }
  errors = centred(errors);
  const std::vector<Series> predictions =
      errors_of(product, outputs, std::size(kCuts), pool, cut_error);
  Match best;
  for (size_t cut = 0; cut < predictions.size(); ++cut) {
    const Fit found = fit(errors, predictions[cut]);
    const bool is_claimed = kCuts[cut].bits >= kept_format(Type::f32, claim).precision;
    if (!is_claimed && found.significance > significance && found.slope > 0.4 &&
        std::abs(std::log(found.slope)) < std::abs(std::log(best.slope))) {
      best = {kCuts[cut].bits, found.slope, predictions[cut]};
    }
  }
  return best;
}

}  // namespace

CutInputs detect_cut_inputs(const Product& product, const Claim& claim, Outputs outputs,
                            pthreadpool_t pool) {
  // A first look at a few outputs clears most results.
  constexpr size_t kFirstLook = 64;
  if (outputs.size() < kFirstLook ||
      find_cut(product, claim, outputs.first(kFirstLook), 1.5, pool).bits == 0) {
    return {};
  }
  const Match cut = find_cut(product, claim, outputs, 6, pool);
  if (cut.bits == 0) return {};
  // Adding a * 1 to a large sum rounds a, just as a cut would.
  const auto legal_error = [&](const Terms& terms, const SampledOutput& output, size_t form) {
    return emulate(terms, claim, legal_forms()[form]).value - output.expected;
  };
  const auto leans = [&](const Series& errors) {
    const Fit found = fit(errors, cut.predicted);
    return found.significance > 3.5 && found.slope > 0.1;
  };
  const std::vector<Series> legal =
      errors_of(product, outputs, legal_forms().size(), pool, legal_error);
  if (std::ranges::any_of(legal, leans)) return {};
  return {cut.bits, cut.slope < 2};
}

}  // namespace ulpscope
