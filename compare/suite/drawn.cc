#include "ulpscope/compare/suite/drawn.h"

#include <algorithm>
#include <deque>
#include <future>
#include <mutex>

#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/suite/sweeps.h"

namespace ulpscope {
namespace {

// All that a drawing depends on.
struct Question {
  Op op;
  Suite suite;
  uint64_t seed;
  std::vector<Sizes> known;
  std::vector<Expression> requirements, regions;
  std::vector<size_t> trait_levels;
  bool takes_alpha, compiles_for_shapes;

  bool operator==(const Question&) const = default;
};

class Drawing {
 public:
  Drawing(const Contract& contract, const Question& question)
      : contract_(contract),
        design_(contract.op->behaviour->design),
        question_(question),
        known_(question.known),
        is_quick_(question.suite == Suite::quick) {}

  std::vector<Drawn> take() {
    const Random random = Random(question_.seed)[1000];
    const Space whole(contract_.op, design_.axes, contract_.requirements);
    if (whole.is_empty()) return {};
    for (uint32_t i = 0; i < design_.corners.size(); ++i) {
      if (is_quick_ && design_.corners[i].suite != Suite::quick) continue;
      if (const auto sizes = corner_shape(whole, design_.corners[i], random[0][i])) add(*sizes);
    }
    add_extremes(whole, 1, random[1]);
    if (!is_quick_) add_extremes(whole, 2, random[2]);
    fill(whole, 1, random[3]);
    for (region_ = 0; *region_ < question_.regions.size(); ++*region_) {
      std::vector<Expression> conditions = contract_.requirements;
      conditions.push_back(question_.regions[*region_]);
      const Space space(contract_.op, design_.axes, conditions);
      const int share = std::max(48, 16 * int(question_.regions.size()));
      if (!space.is_empty()) fill(space, share, random[4][*region_]);
    }
    return std::move(drawn_);
  }

 private:
  void add(const Sizes& sizes, const Traits& traits = {}) {
    drawn_.push_back({sizes, traits, region_});
    known_.push_back(sizes);
  }

  // A gap after each of millions of rows would cost more than the case.
  void add_extremes(const Space& space, int64_t times, Random random) {
    for (const Sizes& sizes : extremes(space, times, random)) {
      add(sizes, {.layout = Traits::Layout::packed});
    }
  }

  // With one part in `share` of the budget.
  void fill(const Space& space, int share, Random random) {
    for (const Sizes& sizes : remainder_sweep(space, known_, random[0])) add(sizes);
    CoverOptions options{(is_quick_ ? design_.quick_budget : design_.full_budget) / share,
                         is_quick_ ? 1024U : 2048U, trait_factors(contract_)};
    if (contract_.compiles_for_shapes && is_quick_) {
      for (const Expression& length : contract_.op->shapes.back()) {
        options.shaping |= length.slots();
      }
      options.most_shapes = 64 / share + 1;
    }
    const size_t axes = design_.axes.size();
    std::vector<Sizes> inside = known_;
    std::erase_if(inside, [&](const Sizes& sizes) { return !space.admits(sizes); });
    for (const Point& point : cover(space, inside, options, random[1])) {
      add(sizes_at(point, axes), traits_at(contract_, std::span(point).subspan(axes)));
    }
    for (const auto& [in, out] : edges(space, known_, random[2])) {
      add(in);
      if (region_) drawn_.push_back({out});
    }
  }

  const Contract& contract_;
  const Design& design_;
  const Question& question_;
  std::vector<Sizes> known_;
  const bool is_quick_;
  std::optional<size_t> region_;
  std::vector<Drawn> drawn_;
};

}  // namespace

std::vector<Expression> regions_of(const Contract& contract) {
  std::vector<Expression> regions;
  for (const Expression& written : contract.regions) {
    for (const int64_t units : {4, 128}) {
      Expression region = written.with(kComputeUnitsSlot, units);
      if (std::ranges::count(regions, region) == 0) regions.push_back(std::move(region));
    }
  }
  return regions;
}

std::vector<Drawn> draw_shapes(Suite suite, const Contract& contract, std::span<const Sizes> known,
                               uint64_t seed) {
  Question question{contract.op,
                    suite,
                    seed,
                    {known.begin(), known.end()},
                    contract.requirements,
                    regions_of(contract),
                    {},
                    contract.alpha.swept,
                    contract.compiles_for_shapes};
  for (const Factor& trait : trait_factors(contract)) {
    question.trait_levels.push_back(trait.levels.size());
  }
  // The variants of a file, and most plain kernels, ask the same.
  constexpr size_t kRemembered = 32;
  static std::mutex mutex;
  static std::deque<std::pair<Question, std::shared_future<std::vector<Drawn>>>> answers;
  std::unique_lock lock(mutex);
  auto found = std::ranges::find(
      answers, question, [](const auto& entry) -> auto& { return entry.first; });
  if (found == answers.end()) {
    if (answers.size() == kRemembered) answers.pop_front();
    const auto draw = [contract, question] { return Drawing(contract, question).take(); };
    found = answers.emplace(answers.end(), question, std::async(std::launch::deferred, draw));
  }
  const auto answer = found->second;
  lock.unlock();
  return answer.get();
}

}  // namespace ulpscope
