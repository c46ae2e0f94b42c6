#include "ulpscope/compare/run/audit.h"

#include <algorithm>
#include <set>

namespace ulpscope {
namespace {

constexpr size_t kAuditedCases = 8;
constexpr double kTinyWork = 1 << 14, kMostWork = 1 << 19;

// What faults of access depend on: ragged ends, whole vectors, a second tile, an operand that
// starts or steps off a vector's alignment, and the kernel's own paths.
std::vector<bool> traits_of(const Contract& contract, const Case& test) {
  std::vector<bool> traits;
  for (size_t i = 0; i < contract.op->sizes.size(); ++i) {
    const int64_t size = test.sizes[i];
    traits.insert(traits.end(), {size > 4 && size % 2 != 0, size % 4 == 0, size > 32});
  }
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    traits.insert(traits.end(), {test.offsets[i] % 2 != 0, test.strides[i] % 2 != 0});
  }
  const Variables variables = variables_of(contract, test);
  for (const Expression& region : contract.regions) traits.push_back(region.holds(variables));
  return traits;
}

using Pairs = std::set<std::pair<size_t, size_t>>;

Pairs pairs_of(const std::vector<bool>& traits) {
  Pairs pairs;
  for (size_t i = 0; i < traits.size(); ++i) {
    for (size_t j = 0; j <= i && traits[i]; ++j) {
      if (traits[j]) pairs.emplace(i, j);
    }
  }
  return pairs;
}

}  // namespace

bool suits_arbiter(const Case& test) {
  const auto is_near = [](int64_t distance) { return distance <= 1 << 12; };
  const auto is_near_stack = [&](const Stacking& stack) {
    return std::ranges::max(stack.strides) <= 1 << 16;
  };
  return work(test.sizes) <= kMostWork && std::ranges::all_of(test.stacks, is_near_stack) &&
         std::ranges::all_of(test.offsets, is_near) && std::ranges::all_of(test.strides, is_near);
}

std::vector<bool> choose_audited(const Contract& contract, std::span<const Case> cases) {
  std::vector<size_t> tiny;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (suits_arbiter(cases[i]) && inadmissible(contract, cases[i]).empty()) tiny.push_back(i);
  }
  std::ranges::stable_sort(tiny, {}, [&](size_t i) { return work(cases[i].sizes); });
  // Where a kernel takes nothing tiny, its smallest case stands in.
  while (tiny.size() > 1 && work(cases[tiny.back()].sizes) > kTinyWork) tiny.pop_back();

  std::vector<Pairs> uncovered;
  uncovered.reserve(tiny.size());
  for (const size_t i : tiny) uncovered.push_back(pairs_of(traits_of(contract, cases[i])));
  std::vector<bool> chosen(cases.size());
  for (size_t turn = 0; turn < kAuditedCases && !tiny.empty(); ++turn) {
    const auto best = std::ranges::max_element(uncovered, {}, &Pairs::size) - uncovered.begin();
    chosen[tiny[best]] = true;
    const Pairs covered = std::move(uncovered[best]);
    tiny.erase(tiny.begin() + best);
    uncovered.erase(uncovered.begin() + best);
    for (Pairs& pairs : uncovered) {
      std::erase_if(pairs, [&](const auto& pair) { return covered.contains(pair); });
    }
  }
  return chosen;
}

void audit(const Subject& subject, const ProblemSource& problems, pthreadpool_t pool,
           Result& result) {
  const std::unique_ptr<Subject> arbiter = subject.arbiter();
  if (!arbiter) return;
  const Result checked = try_case(*arbiter, *result.named, problems, pool).result;
  if (!is_arbiters_report(checked)) return;
  Verdict verdict = *result.verdict;
  verdict.rule = Rule::stray_access;
  verdict.reason = checked.reason;
  conclude(result, std::move(verdict));
}

}  // namespace ulpscope
