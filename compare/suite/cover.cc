#include "ulpscope/compare/suite/cover.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

namespace ulpscope {
namespace {

constexpr size_t kMaxFactors = 16;

// A set of cases, a bit each.
using Cases = std::vector<uint64_t>;

// Who meets a condition.
struct Reach {
  Levels levels;
  Cases cases;
};

// The number of a range and of a remainder, for each factor.
using Trigger = std::array<uint8_t, 2 * kMaxFactors>;
// The number of a level, for each factor.
using Choice = std::array<uint8_t, kMaxFactors>;

class Coverer {
 public:
  Coverer(const Space& space, const CoverOptions& options, Random random)
      : space_(space),
        options_(options),
        axes_(space.axes().size()),
        random_(random[0]),
        draws_left_(size_t(options.budget / kCaseCost) * options.sample / 32) {
    for (uint32_t axis = 0; axis < axes_; ++axis) {
      factors_.push_back(size_factor(space, axis, random[1][axis]));
    }
    factors_.insert(factors_.end(), options.traits.begin(), options.traits.end());
    allowed_.resize(factors_.size());
    for (size_t i = 0; i < 2 * factors_.size(); ++i) {
      const std::vector<int64_t>& levels = factors_[i / 2].levels;
      std::vector<Reach>& reaches = reaches_.emplace_back();
      for (const Condition& condition : lottery(i).conditions()) {
        Levels& meeting = reaches.emplace_back().levels;
        for (size_t j = 0; j < levels.size(); ++j) meeting[j] = condition.holds(levels[j]);
      }
    }
  }

  // A trait that the point leaves out meets no condition but the empty one.
  void note(const Point& point) {
    for (size_t i = 0; i < reaches_.size(); ++i) {
      for (size_t j = 0; j < reaches_[i].size(); ++j) {
        Cases& cases = reaches_[i][j].cases;
        cases.resize(noted_ / 64 + 1);
        const bool holds =
            j == 0 || (i / 2 < point.size() && lottery(i).conditions()[j].holds(point[i / 2]));
        cases.back() |= uint64_t{holds} << noted_ % 64;
      }
    }
    ++noted_;
  }

  std::vector<Point> run() {
    std::vector<Point> points;
    for (double left = options_.budget; left > 0 && refill();) {
      std::optional<Candidate> best;
      for (int tries = 0; tries < 16 && !pool_.empty() && (tries < 2 || !best); ++tries) {
        const std::optional<Candidate> candidate = climb(tries == 15);
        if (candidate && (!best || candidate->beats(*best))) best = candidate;
      }
      const std::optional<Sizes> sizes =
          best ? space_.pulled_inside(sizes_of(best->choice)) : std::nullopt;
      if (!sizes || space_.cost(*sizes) > most_cost_) {
        left -= 4 * kCaseCost;
        continue;
      }
      left -= space_.cost(*sizes);
      chosen_.push_back(best->choice);
      Point& point = points.emplace_back(point_of(best->choice));
      std::copy_n(sizes->begin(), axes_, point.begin());
      note(point);
      start_from(best->choice);
      for (size_t slot = pool_.size(); slot-- > 0;) {
        if (missed_[slot] == 0) remove(slot);
      }
    }
    return points;
  }

 private:
  struct Candidate {
    Choice choice;
    double gain, cost;

    [[nodiscard]] bool beats(const Candidate& other) const {
      return gain * other.cost > other.gain * cost;
    }
  };

  [[nodiscard]] const Lottery& lottery(size_t i) const {
    return i % 2 == 0 ? factors_[i / 2].ranges : factors_[i / 2].remainders;
  }
  [[nodiscard]] Levels levels_for(const Trigger& trigger, size_t factor) const {
    return reaches_[2 * factor][trigger[2 * factor]].levels &
           reaches_[2 * factor + 1][trigger[2 * factor + 1]].levels;
  }
  [[nodiscard]] Point point_of(const Choice& choice) const {
    Point point(factors_.size());
    for (size_t i = 0; i < point.size(); ++i) point[i] = factors_[i].levels[choice[i]];
    return point;
  }
  [[nodiscard]] Sizes sizes_of(const Choice& choice) const {
    Sizes sizes = make_sizes({});
    for (size_t i = 0; i < axes_; ++i) sizes[i] = factors_[i].levels[choice[i]];
    return sizes;
  }
  Random next() { return random_[counter_++]; }

  [[nodiscard]] bool is_met(const Trigger& trigger) const {
    for (size_t word = 0; word < ceil_div(noted_, 64); ++word) {
      uint64_t cases = ~uint64_t{0};
      for (size_t i = 0; i < reaches_.size(); ++i) cases &= reaches_[i][trigger[i]].cases[word];
      if (cases != 0) return true;
    }
    return false;
  }

  // The least level of each factor that meets the trigger, if there is one.
  [[nodiscard]] std::optional<Choice> cheapest(const Trigger& trigger) const {
    Choice choice = {};
    for (size_t i = 0; i < factors_.size(); ++i) {
      const Levels levels = levels_for(trigger, i);
      if (levels.none()) return std::nullopt;
      while (!levels[choice[i]]) ++choice[i];
    }
    return choice;
  }

  bool refill() {
    for (; pool_.size() < options_.sample && draws_left_ > 0; --draws_left_) {
      Trigger trigger = {};
      const Random random = next();
      for (uint32_t i = 0; i < reaches_.size(); i += 2) {
        const Random own = random[i];
        if (int(own.bits() % 16) >= factors_[i / 2].weight) continue;
        trigger[i] = lottery(i).draw(own);
        trigger[i + 1] = lottery(i + 1).draw(random[i + 1]);
      }
      const std::optional<Choice> least = is_met(trigger) ? std::nullopt : cheapest(trigger);
      if (!least || space_.cost(sizes_of(*least)) > most_cost_) continue;
      pool_.push_back(*least);
      for (size_t i = 0; i < factors_.size(); ++i) allowed_[i].push_back(levels_for(trigger, i));
    }
    return !pool_.empty();
  }

  void remove(size_t slot) {
    const auto drop = [slot](auto& list) {
      list[slot] = list.back();
      list.pop_back();
    };
    drop(pool_);
    std::ranges::for_each(allowed_, drop);
  }

  void move_to(size_t factor, size_t level) {
    const Levels* const allowed = allowed_[factor].data();
    for (size_t slot = 0; slot < pool_.size(); ++slot) {
      missed_[slot] = (missed_[slot] & ~(1U << factor)) | uint32_t{!allowed[slot][level]} << factor;
    }
  }

  void start_from(const Choice& choice) {
    for (size_t i = 0; i < factors_.size(); ++i) move_to(i, choice[i]);
  }

  // Gives the choice the shape of an earlier one, which must suit the trigger in `slot`.
  bool take_old_shape(size_t slot, Choice& choice) {
    const size_t first = next().bits();
    for (size_t i = 0; i < options_.most_shapes; ++i) {
      const Choice& old = chosen_[(first + i) % options_.most_shapes];
      bool suits = true;
      for (size_t axis = 0; axis < axes_; ++axis) {
        if (!options_.shaping[axis]) continue;
        choice[axis] = old[axis];
        suits = suits && allowed_[axis][slot][old[axis]];
      }
      if (suits) return true;
    }
    return false;
  }

  // Moves to the best level of one factor, with the others as they are.
  void improve(Candidate& best, size_t factor, bool stays_inside) {
    const std::vector<int64_t>& levels = factors_[factor].levels;
    std::array<uint16_t, kMaxLevels> gains = {};
    for (size_t slot = 0; slot < pool_.size(); ++slot) {
      if ((missed_[slot] & ~(1U << factor)) != 0) continue;
      const Levels& allowed = allowed_[factor][slot];
      for (size_t j = pool_[slot][factor]; j < levels.size(); ++j) gains[j] += allowed[j];
    }
    // The cost is linear in each size.
    Sizes sizes = sizes_of(best.choice);
    const double cost = best.cost;
    const int64_t from = levels[best.choice[factor]];
    if (factor < axes_) ++sizes[factor];
    const double slope = space_.cost(sizes) - cost;
    const size_t before = best.choice[factor];
    best.gain = gains[before];
    Candidate other = best;
    for (size_t j = 0; j < levels.size(); ++j) {
      other.choice[factor] = j;
      other.gain = gains[j];
      other.cost = cost + slope * double(levels[j] - from);
      if (other.cost > most_cost_) break;
      if (other.beats(best) && (!stays_inside || space_.admits(sizes_of(other.choice)))) {
        best = other;
      }
    }
    if (best.choice[factor] != before) move_to(factor, best.choice[factor]);
  }

  // From the cheapest case for one trigger to a good one for many.
  std::optional<Candidate> climb(bool may_start_outside) {
    const size_t slot = next().bits() % pool_.size();
    Choice start = pool_[slot];
    const bool keeps_shape = options_.shaping.any() && chosen_.size() >= options_.most_shapes;
    if (keeps_shape && !take_old_shape(slot, start)) {
      remove(slot);
      return std::nullopt;
    }
    const bool is_inside = space_.admits(sizes_of(start));
    Candidate best{start, 0, space_.cost(sizes_of(start))};
    if ((!is_inside && !may_start_outside) || best.cost > most_cost_) return std::nullopt;
    start_from(start);
    const size_t count = factors_.size(), first = next().bits() % count;
    for (size_t step = 0; step < count + axes_; ++step) {
      const size_t factor = (first + step) % count;
      if (!keeps_shape || factor >= axes_ || !options_.shaping[factor]) {
        improve(best, factor, is_inside);
      }
    }
    return best;
  }

  const Space& space_;
  const CoverOptions& options_;
  const size_t axes_;
  const Random random_;
  uint32_t counter_ = 0;
  size_t draws_left_, noted_ = 0;
  // Of one case. Triggers that need more would fill the sample, and crowd out those worth meeting.
  const double most_cost_ = std::max({2e7, options_.budget / 200, 4 * space_.cost(space_.least())});
  std::vector<Factor> factors_;
  std::vector<std::vector<Reach>> reaches_;  // Of each condition of each lottery.
  std::vector<Choice> chosen_;

  // For each unmet trigger: its cheapest case, the levels of each factor that suit it, and a bit
  // for each factor on which the case in hand misses it.
  std::vector<Choice> pool_;
  std::vector<std::vector<Levels>> allowed_;
  std::vector<uint32_t> missed_ = std::vector<uint32_t>(options_.sample);
};

}  // namespace

std::vector<Point> cover(const Space& space, std::span<const Sizes> known,
                         const CoverOptions& options, Random random) {
  Coverer coverer(space, options, random);
  for (const Sizes& sizes : known) {
    coverer.note({sizes.begin(), sizes.begin() + std::ssize(space.axes())});
  }
  return coverer.run();
}

Sizes sizes_at(const Point& point, size_t axes) {
  Sizes sizes = make_sizes({});
  std::copy_n(point.begin(), axes, sizes.begin());
  return sizes;
}

}  // namespace ulpscope
