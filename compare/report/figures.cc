#include "ulpscope/compare/report/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace ulpscope {
namespace {

using Results = std::span<const Result* const>;

bool has_output(const Result* result) {
  return result->named && result->verdict && result->verdict->metrics.count != 0;
}

// Its histogram, like its percentiles, is of no outputs.
bool is_all_clamped(const Result* result) {
  return result->verdict && result->verdict->metrics.histogram == std::vector<uint64_t>{0};
}

// Of two in the middle, the larger.
double median_of(std::vector<const Result*>& results, const auto& figure) {
  const auto middle = results.begin() + std::ssize(results) / 2;
  std::ranges::nth_element(results, middle, {}, figure);
  return figure(*middle);
}

Distribution medians(std::vector<const Result*>& results, Distribution Metrics::*measure) {
  Distribution middle;
  for (const auto field : {&Distribution::p50, &Distribution::p99}) {
    middle.*field =
        median_of(results, [&](const Result* r) { return r->verdict->metrics.*measure.*field; });
  }
  return middle;
}

// A place and a name. A case without a name is left out.
using Key = std::pair<double, std::string>;

std::vector<Slice> slices_of(Results results, Key (*key_of)(const Case&)) {
  std::map<Key, std::vector<const Result*>> found;
  for (const Result* result : results) {
    if (has_output(result)) found[key_of(*result->named)].push_back(result);
  }
  std::vector<Slice> slices;
  for (auto& [key, members] : found) {
    if (!key.second.empty()) slices.push_back({key.second, key.first, std::move(members)});
  }
  return slices;
}

Key ordinary_kind(const Case& test) {
  const auto kind = [](int index) { return Key(index, kOrdinaryData[index]); };
  if (test.op->copies || test.alpha == 0.0F) return {};
  if (test.data == Data::normal || test.data == Data::uniform) return kind(0);
  return test.data == Data::positive ? kind(1) : test.data == Data::given ? kind(2) : Key{};
}

}  // namespace

Figures pooled(Results results) {
  std::vector<const Result*> measured;
  std::ranges::copy_if(results, std::back_inserter(measured), has_output);
  if (measured.empty()) return {};
  // A 99th percentile needs a hundred outputs, and short sums are alike in any order.
  const auto merit = [](const Result* r) {
    return std::pair(r->verdict->metrics.count >= 100, r->named->sizes[2] >= 256);
  };
  const auto best = merit(std::ranges::max(measured, {}, merit));
  std::vector<const Result*> telling = measured;
  std::erase_if(telling, [&](const Result* r) { return merit(r) != best; });
  Figures figures{
      .cases = measured.size(),
      .ulp = medians(telling, &Metrics::ulp),
      .relative = medians(telling, &Metrics::relative),
      .scaled_rms = median_of(telling, [](const Result* r) { return r->verdict->scaled_rms; }),
      .terms = median_of(telling, [](const Result* r) { return double(r->named->sizes[2]); })};
  Tally total;
  for (const Result* result : measured) {
    total.add(*result);
    figures.infinite +=
        size_t{is_failure(result->status) && std::isinf(result->verdict->metrics.ulp.max)};
  }
  figures.failed = total.failures();
  figures.ulp.max = total.max_ulp;
  figures.relative.max = total.max_relative;
  figures.bound_used = total.bound_used;
  return figures;
}

std::vector<std::vector<Slice>> by_ordinary_data(std::span<const Row> rows) {
  const auto is_untimed = [](const Result* result) {
    return has_output(result) && !result->timing && ordinary_kind(*result->named) != Key{};
  };
  const bool has_untimed = std::ranges::any_of(
      rows, [&](const Row& row) { return std::ranges::any_of(row.results, is_untimed); });
  std::vector<std::vector<Slice>> all;
  for (const Row& row : rows) {
    std::vector<const Result*> counted = row.results;
    std::erase_if(counted, [&](const Result* result) {
      return row.tally.max_ulp == 0 || is_all_clamped(result) || (has_untimed && result->timing);
    });
    all.push_back(slices_of(counted, ordinary_kind));
  }
  return all;
}

std::vector<Slice> by_data(const Row& row) {
  return slices_of(row.results,
                   [](const Case& test) { return Key(int(test.data), name(test.data)); });
}

std::vector<Slice> by_operation(const Slice& slice) {
  return slices_of(slice.results, [](const Case& test) { return Key(0, name(test.op)); });
}

std::vector<Slice> by_terms(const Slice& slice) {
  return slices_of(slice.results, [](const Case& test) {
    const double terms = std::exp2(std::round(std::log2(double(test.sizes[2]))));
    return Key(terms, fmt::format("{:.0f}", terms));
  });
}

std::vector<Slice> by_shape(const Slice& slice) {
  constexpr size_t kMaxShapes = 12;
  std::vector<Slice> slices = slices_of(slice.results, [](const Case& test) {
    std::string stack;
    for (const int64_t size : stack_sizes(test.op, test.sizes)) {
      if (size != 1) stack += fmt::format("{} of ", size);
    }
    return Key(double(test.sizes[2]),
               fmt::format("{}{}×{}×{}", stack, test.sizes[0], test.sizes[1], test.sizes[2]));
  });
  std::ranges::stable_sort(slices, std::greater(),
                           [](const Slice& shape) { return work(shape.results[0]->named->sizes); });
  slices.resize(std::min(slices.size(), kMaxShapes));
  std::ranges::stable_sort(slices, {}, &Slice::place);
  return slices;
}

}  // namespace ulpscope
