// The errors of many cases as a few figures. docs/reports.md says how they are pooled.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

struct Figures {
  size_t cases = 0, failed = 0;
  size_t infinite = 0;  // Failed cases with a NaN or an infinity where none belongs.
  // `p50` and `p99` are medians of the cases' own, and `max` is the largest. The rest is unset.
  Distribution ulp, relative;
  double scaled_rms = 0, terms = 0;  // Likewise medians. `terms` is k.
  double bound_used = 0;             // The largest.
};

// Of those results that have an output.
Figures pooled(std::span<const Result* const> results);

// Some of a row's results, all with an output.
struct Slice {
  std::string name;
  double place = 0;  // Slices are in this order.
  std::vector<const Result*> results;
};

// The kinds of data that reports lead with. On the others a right result has no error, or any.
constexpr std::string_view kOrdinaryData[] = {"mixed signs", "one sign", "given data"};

// For each row, a slice for each of those kinds; none if no output of it has any error. Timed cases
// count only where there are no others, so that adding timings to a run changes no figure.
std::vector<std::vector<Slice>> by_ordinary_data(std::span<const Row> rows);

std::vector<Slice> by_data(const Row& row);

std::vector<Slice> by_operation(const Slice& slice);

// By k, to the nearest power of two, which is also the place.
std::vector<Slice> by_terms(const Slice& slice);

// The few shapes with the most work, each as "M×N×K" after any stack's sizes, in order of k.
std::vector<Slice> by_shape(const Slice& slice);

}  // namespace ulpscope
