#include "ulpscope/compare/verdict/cut_inputs.h"

#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/compare/verdict/cut_inputs.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "ulpscope/compare/verdict/emulation.h"
#include "ulpscope/reference/numbers.h"
#include "ulpscope/reference/parallel.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::HWY_NAMESPACE {
namespace {

// What cutting the factors to these bits adds to an output.
HWY_FLATTEN double cut_error(const Terms& terms, int a_bits, int b_bits, bool truncate) {
  double change = 0;
#pragma omp simd reduction(+ : change)
  for (size_t t = 0; t < terms.size(); ++t) {
    change += round_bits(terms.a[t], a_bits, truncate) * round_bits(terms.b[t], b_bits, truncate) -
              terms.a[t] * terms.b[t];
  }
  return terms.alpha * change;
}

}  // namespace
}  // namespace ulpscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope {

HWY_EXPORT(cut_error);

namespace {

// An error over S for each output.
using Series = std::vector<double>;
using Outputs = std::span<const SampledOutput>;

struct Cut {
  int a_bits, b_bits;
  bool truncate;
};
// TF32 or half, and bfloat16.
constexpr Cut kCuts[] = {{11, 11, false}, {11, 11, true}, {8, 8, false}, {8, 8, true}};
constexpr int kUncut = 24;

// Fewer outputs fit some number of bits by chance.
constexpr size_t kLeastWitnesses = 4;
// A first look at a few outputs, with a low bar in standard errors, clears most results.
constexpr size_t kFirstLook = 64;
constexpr double kWorthALook = 1.5;
// Chance passes this many standard errors in under one of 60 million results.
constexpr double kBeyondChance = 6;
// A slope of 1 is a cut of both factors, and a cut of one gives about half.
constexpr double kLeastSlope = 0.4, kMostSlope = 2;
// Far less agreement in a legal form is enough to clear a result.
constexpr double kLegalSignificance = 3.5, kLegalSlope = 0.1;

double error_of(const Cut& cut, const Terms& terms) {
  return HWY_DYNAMIC_DISPATCH(cut_error)(terms, cut.a_bits, cut.b_bits, cut.truncate);
}

// The most bits, kept of both factors or of one, that predict a spread of the outputs. Or 0.
int bits_that_predict(const Product& product, Outputs outputs) {
  std::vector<std::pair<SampledOutput, Terms>> witnesses;
  for (const SampledOutput& output : outputs) {
    if (output.tolerance >= 0) {
      witnesses.emplace_back(output, terms_of(product, output.row, output.col));
    }
  }
  for (int bits = kUncut - 1; bits > 1 && witnesses.size() >= kLeastWitnesses; --bits) {
    for (const bool truncate : {false, true}) {
      for (const Cut cut :
           {Cut{bits, bits, truncate}, {bits, kUncut, truncate}, {kUncut, bits, truncate}}) {
        const auto fits = [&](const auto& witness) {
          const auto& [output, terms] = witness;
          return std::abs(output.expected + error_of(cut, terms) - output.got) <= output.tolerance;
        };
        if (std::ranges::all_of(witnesses, fits)) return bits;
      }
    }
  }
  return 0;
}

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

// `count` series, of error(terms, output, series).
template <class ErrorOf>
std::vector<Series> errors_of(const Product& product, Outputs outputs, size_t count,
                              pthreadpool_t pool, ErrorOf error) {
  std::vector<Series> all(count, Series(outputs.size()));
  parallel_for(pool, outputs.size(), 8, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Terms terms = terms_of(product, outputs[i].row, outputs[i].col);
      for (size_t j = 0; j < count; ++j) {
        all[j][i] = error(terms, outputs[i], j) / outputs[i].scale;
      }
    }
  });
  std::ranges::transform(all, all.begin(), centred);
  return all;
}

Series seen_errors(Outputs outputs) {
  Series errors;
  for (const SampledOutput& output : outputs) {
    errors.push_back((output.got - output.expected) / output.scale);
  }
  return centred(errors);
}

struct Match {
  int bits = 0;
  double slope = kInfinity;
  Series predicted;
};

// Of the cuts that the errors follow with this significance, the nearest to them in size.
Match find_cut(const Product& product, const Claim& claim, Outputs outputs, double significance,
               pthreadpool_t pool) {
  const Series errors = seen_errors(outputs);
  const std::vector<Series> predictions =
      errors_of(product, outputs, std::size(kCuts), pool,
                [](const Terms& terms, const SampledOutput&, size_t cut) {
                  return error_of(kCuts[cut], terms);
                });
  Match best;
  for (size_t cut = 0; cut < predictions.size(); ++cut) {
    const Fit found = fit(errors, predictions[cut]);
    const bool is_claimed = kCuts[cut].a_bits >= kept_format(Type::f32, claim).precision;
    if (!is_claimed && found.significance > significance && found.slope > kLeastSlope &&
        std::abs(std::log(found.slope)) < std::abs(std::log(best.slope))) {
      best = {kCuts[cut].a_bits, found.slope, predictions[cut]};
    }
  }
  return best;
}

}  // namespace

CutInputs detect_cut_inputs(const Product& product, const Arithmetic& arithmetic, Outputs outputs,
                            pthreadpool_t pool) {
  const Claim& claim = arithmetic.claim;
  if (const int bits = bits_that_predict(product, outputs); bits != 0) return {bits, true};
  if (outputs.size() < kFirstLook ||
      find_cut(product, claim, outputs.first(kFirstLook), kWorthALook, pool).bits == 0) {
    return {};
  }
  const Match cut = find_cut(product, claim, outputs, kBeyondChance, pool);
  if (cut.bits == 0) return {};
  // Adding a * 1 to a large sum rounds a, just as a cut would.
  Arithmetic stepwise = arithmetic;
  if (arithmetic.truncates()) stepwise.claim.rounding = Rounding::toward_zero;
  const auto legal_error = [&](const Terms& terms, const SampledOutput& output, size_t form) {
    return emulate(terms, stepwise, legal_forms(claim)[form]).value - output.expected;
  };
  const auto leans = [&](const Series& errors) {
    const Fit found = fit(errors, cut.predicted);
    return found.significance > kLegalSignificance && found.slope > kLegalSlope;
  };
  const std::vector<Series> legal =
      errors_of(product, outputs, legal_forms(claim).size(), pool, legal_error);
  if (std::ranges::any_of(legal, leans)) return {};
  return {cut.bits, cut.slope < kMostSlope};
}

bool follows_half_products(const Product& product, Outputs outputs, pthreadpool_t pool) {
  const auto predict = [bits = format_of(Type::f16).precision](const Terms& terms,
                                                               const SampledOutput&, size_t) {
    double change = 0;
    for (size_t t = 0; t < terms.size(); ++t) {
      change += round_bits(terms.a[t] * terms.b[t], bits, false) - terms.a[t] * terms.b[t];
    }
    return terms.alpha * change;
  };
  const Fit found = fit(seen_errors(outputs), errors_of(product, outputs, 1, pool, predict)[0]);
  return found.significance > kBeyondChance && found.slope > kLeastSlope &&
         found.slope < kMostSlope;
}

}  // namespace ulpscope
#endif
