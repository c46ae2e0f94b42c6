#include "ulpscope/compare/suite/builds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {
namespace {

// A build takes about a second.
constexpr size_t kQuickBuilds = 32, kFullBuilds = 256;
// A size may grow by less than this to reach a build that is kept.
constexpr int64_t kReach = 8;

using Key = std::vector<int64_t>;

Key key_of(const Contract& contract, const Case& test) {
  Variables variables = variables_of(contract, test);
  variables[kComputeUnitsSlot] = 1;
  Key key;
  for (const Expression& macro : contract.build_keys) key.push_back(macro.evaluate(variables));
  return key;
}

std::set<Key> choose(std::vector<Key> keys, size_t count) {
  std::set<Key> chosen;
  std::set<std::array<int64_t, 4>> covered;  // Two macros, which may be one, and their values.
  const auto for_each_pair = [](const Key& key, auto visit) {
    for (int64_t i = 0; i < std::ssize(key); ++i) {
      for (int64_t j = 0; j <= i; ++j) visit(std::array{i, j, key[i], key[j]});
    }
  };
  while (chosen.size() < count) {
    const auto best = std::ranges::max_element(keys, {}, [&](const Key& key) {
      std::pair<int, int> news;  // Values, then pairs.
      for_each_pair(key, [&](const auto& pair) {
        (pair[0] == pair[1] ? news.first : news.second) += int{!covered.contains(pair)};
      });
      return news;
    });
    for_each_pair(*best, [&](const auto& pair) { covered.insert(pair); });
    chosen.insert(*best);
    keys.erase(best);
  }
  return chosen;
}

std::optional<Case> moved_to(const std::set<Key>& kept, const Contract& contract,
                             const Case& test) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < kMaxSizes && axes.size() < 3; ++axis) {
    if (std::ranges::any_of(contract.build_keys,
                            [&](const Expression& e) { return e.slots()[axis]; })) {
      axes.push_back(axis);
    }
  }
  for (int64_t step = 0; step < int64_t(std::pow(kReach, axes.size())); ++step) {
    Sizes sizes = test.sizes;
    for (int64_t rest = step; const size_t axis : axes) {
      sizes[axis] += std::exchange(rest, rest / kReach) % kReach;
    }
    const Case other = resized(contract, test, sizes);
    if (work(sizes) <= 4 * work(test.sizes) + 1e4 && misfit(contract, other).empty() &&
        kept.contains(key_of(contract, other))) {
      return other;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string limit_builds(Suite suite, const Contract& contract, Random random,
                         std::vector<Case>& cases) {
  if (contract.build_keys.empty()) return "";
  std::map<Key, uint32_t> ranks;  // Of equally good builds, any may be kept.
  for (const Case& test : cases) {
    if (misfit(contract, test).empty()) {
      ranks.emplace(key_of(contract, test), random[ranks.size()].bits());
    }
  }
  const size_t most = suite == Suite::quick ? kQuickBuilds : kFullBuilds;
  if (ranks.size() <= most) return "";
  std::vector<Key> keys;
  keys.reserve(ranks.size());
  for (const auto& entry : ranks) keys.push_back(entry.first);
  std::ranges::stable_sort(keys, {}, [&](const Key& key) { return ranks[key]; });
  const std::set<Key> kept = choose(keys, most);
  std::vector<Case> left;
  std::set<std::string> seen;
  for (const Case& test : cases) {
    const std::optional<Case> other =
        misfit(contract, test).empty() ? moved_to(kept, contract, test) : test;
    if (other && seen.insert(to_string(*other)).second) left.push_back(*other);
  }
  std::swap(cases, left);
  return fmt::format("computed_defines would take {} builds; {} were kept, with {} of {} cases",
                     ranks.size(), most, cases.size(), left.size());
}

}  // namespace ulpscope
