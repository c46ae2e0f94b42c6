#include "ulpscope/compare/suite/suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/suite/builds.h"
#include "ulpscope/compare/suite/drawn.h"
#include "ulpscope/compare/suite/far.h"
#include "ulpscope/compare/suite/stacked_cases.h"

namespace ulpscope {
namespace {

std::string lost_coverage(const Contract& contract, const std::vector<Draft>& drafts,
                          const std::vector<Case>& cases) {
  std::string text;
  for (size_t axis = 0; axis < plain_sizes(contract.op); ++axis) {
    std::set<int64_t> lost;
    for (const Draft& draft : drafts) lost.insert(draft.sizes[axis]);
    for (const Case& test : cases) lost.erase(test.sizes[axis]);
    if (lost.empty()) continue;
    const size_t shown = std::min<size_t>(lost.size(), 4);
    text += fmt::format("; {} = {}", contract.op->sizes[axis],
                        fmt::join(lost.begin(), std::next(lost.begin(), ptrdiff_t(shown)), ", "));
    if (shown < lost.size()) text += fmt::format(" and {} more", lost.size() - shown);
  }
  return text.empty() ? "" : "; not tested:" + text.substr(1);
}

// Gathers the cases, each once, and counts what `requires` does to them.
class Gatherer {
 public:
  Gatherer(Suite suite, const Contract& contract, uint64_t seed)
      : suite_(suite), contract_(contract), seed_(seed) {}

  // One that cannot be moved inside stays, and is reported as a skip. Returns the shape.
  Sizes add(const Draft& draft, const Sizes& folded, size_t turn) {
    const std::optional<Case> shaped = nearest_admitted(contract_, {contract_.op, folded});
    for (const Data data : draft.data) {
      Case test{contract_.op, shaped ? shaped->sizes : draft.sizes, data, seed_};
      if (suite_ != Suite::models) choose_rest(contract_, {}, Random(turn)[uint32_t(data)], test);
      const std::optional<Case> admitted =
          shaped ? nearest_admitted(contract_, test) : std::nullopt;
      moved_ += size_t{admitted && (admitted != test || test.sizes != draft.sizes)};
      dropped_ += size_t{!admitted};
      keep(admitted.value_or(test));
    }
    return shaped ? shaped->sizes : draft.sizes;
  }

  // `within` is the contract, or the same with a region as one more requirement.
  bool add(const Drawn& drawn, const Contract& within, Random random) {
    const Design& design = contract_.op->behaviour->design;
    std::vector<Data> kinds{design.data[0]};
    // A path of its own may round, or treat special values, in a way of its own.
    if (work(drawn.sizes) < 4 * kCaseCost && random[0].between(0, drawn.region ? 2 : 7) == 0) {
      kinds.push_back(design.data[random[1].between(1, int32_t(design.data.size()) - 1)]);
    }
    for (const Data data : kinds) {
      Case test{contract_.op, drawn.sizes, data, seed_};
      choose_rest(contract_, drawn.traits, random[2], test);
      const std::optional<Case> admitted = nearest_admitted(within, test);
      if (!admitted) return false;
      // Meeting a condition on strides must not make a cheap case a costly one.
      if (work(admitted->sizes) <= 2 * work(drawn.sizes) + 8 * kCaseCost) keep(*admitted);
    }
    return true;
  }

  void keep(const Case& test) {
    ++wanted_;
    if (seen_.insert(to_string(test)).second) cases_.push_back(test);
  }

  void add_stacks() {
    for (const Case& test : stacked_cases(suite_, contract_, cases_, Random(seed_)[1004])) {
      keep(test);
    }
  }

  SuiteCases take(const std::vector<Draft>& drafts) {
    std::string coverage;
    if (moved_ + dropped_ != 0) {
      coverage = fmt::format("requires moved {} of {} cases{}{}", moved_, wanted_,
                             dropped_ != 0 ? fmt::format(" and ruled out {}", dropped_) : "",
                             lost_coverage(contract_, drafts, cases_));
    }
    const std::string builds = limit_builds(suite_, contract_, Random(seed_)[1003], cases_);
    return {std::move(cases_),
            coverage + (coverage.empty() || builds.empty() ? "" : "; ") + builds};
  }

 private:
  Suite suite_;
  const Contract& contract_;
  uint64_t seed_;
  std::vector<Case> cases_;
  std::unordered_set<std::string> seen_;
  size_t wanted_ = 0, moved_ = 0, dropped_ = 0;
};

}  // namespace

SuiteCases suite_cases(Suite suite, const Contract& contract, uint64_t seed) {
  const Behaviour& behaviour = *contract.op->behaviour;
  const std::vector<Draft> drafts = behaviour.drafts(suite, contract);
  const Space space(contract.op, behaviour.design.axes, contract.requirements);
  Gatherer gatherer(suite, contract, seed);
  std::vector<Sizes> known;
  for (size_t turn = 0; turn < drafts.size(); ++turn) {
    known.push_back(gatherer.add(drafts[turn], space.folded(drafts[turn].sizes), turn));
  }
  if (suite == Suite::models) return gatherer.take(drafts);

  std::vector<Contract> within;
  for (const Expression& region : regions_of(contract)) {
    within.emplace_back(contract).requirements.push_back(region);
  }
  within.push_back(contract);
  // The search for a way into conditions that nothing meets is long, so it is given up.
  constexpr int kMaxMisses = 3;
  std::vector<int> misses(within.size());
  uint32_t number = 0;
  for (const Drawn& drawn : draw_shapes(suite, contract, known, seed)) {
    const size_t place = drawn.region.value_or(within.size() - 1);
    const Random random = Random(seed)[1001][number++];
    if (misses[place] == kMaxMisses) continue;
    misses[place] = gatherer.add(drawn, within[place], random) ? 0 : misses[place] + 1;
  }
  gatherer.add_stacks();
  const Data sharpest = behaviour.design.data[0];
  for (const Case& test : far_cases(contract, sharpest, seed, Random(seed)[1002])) {
    gatherer.keep(test);
  }
  return gatherer.take(drafts);
}

}  // namespace ulpscope
