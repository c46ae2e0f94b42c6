#include "ulpscope/compare/report/failure_group.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "ulpscope/compare/report/form_rows.h"
#include "ulpscope/compare/run/subject.h"
#include "ulpscope/compare/verdict/finding.h"

namespace ulpscope {
namespace {

constexpr char kUnwritten[] = "outputs are never written";
constexpr char kWrongValues[] = "wrong values";

using Part = std::string Verdict::*;

// The kind of a pattern or a cause. Runs that were stored without kinds have only the words.
struct Gist {
  std::vector<Place> places = {};
  Fault fault = {};
  std::string words = {};
  auto operator<=>(const Gist&) const = default;
};

Gist gist(const Result& result, Part part) {
  if (!result.verdict) return {};
  const Verdict& verdict = *result.verdict;
  const Gist kind = part == &Verdict::where ? Gist{verdict.places} : Gist{.fault = verdict.fault};
  return kind != Gist{} ? kind : Gist{.words = verdict.*part};
}

double outputs(const Result& result) {
  return result.verdict ? double(result.verdict->metrics.count) : 0;
}

struct Vote {
  Gist gist;
  double weight = 0;
  size_t count = 0;
};

// Most usual first. A pattern among many outputs is less often chance, and weighs more.
std::vector<Vote> votes(const std::vector<const Result*>& members, Part part) {
  std::map<Gist, Vote> found;
  double total = 0;
  for (const Result* member : members) {
    const Gist key = gist(*member, part);
    const double weight = std::log2(2 + outputs(*member));
    total += weight;
    if (key != Gist{}) found[key] = {key, found[key].weight + weight, found[key].count + 1};
  }
  std::vector<Vote> ranked;
  for (const auto& entry : found) {
    if (entry.second.weight >= total / (part == &Verdict::where ? 5 : 10)) {
      ranked.push_back(entry.second);
    }
  }
  // A cause that leaves a choice comes after one that does not.
  std::ranges::stable_sort(ranked, std::greater(), [](const Vote& vote) {
    return std::pair(!leaves_a_choice(vote.gist.fault), vote.weight);
  });
  ranked.resize(std::min<size_t>(ranked.size(), 2));
  return ranked;
}

// Extreme data speaks only for a fault that nothing else shows.
std::vector<const Result*> voters_of(const FailureGroup& group) {
  std::vector<const Result*> voters = group.members;
  std::erase_if(voters, [&](const Result* result) {
    return is_extreme(result->named.value_or(Case{}).data) || failure_kind(*result) != group.kind;
  });
  return voters.empty() ? group.members : voters;
}

// In the example's words if it has this pattern, and otherwise in the commonest.
void add_pattern(const Vote& vote, Part part, const std::vector<const Result*>& voters,
                 FailureGroup& group) {
  std::map<std::string_view, std::vector<const Verdict*>> wordings;
  for (const Result* r : voters) {
    if (gist(*r, part) == vote.gist) wordings[*r->verdict.*part].push_back(&*r->verdict);
  }
  const auto commonest =
      std::ranges::max_element(wordings, {}, [](const auto& entry) { return entry.second.size(); });
  const Verdict* const shown =
      gist(*group.example, part) == vote.gist ? &*group.example->verdict : commonest->second[0];
  group.patterns.push_back(fmt::format("{} ({} case{}{})", shown->*part, vote.count,
                                       vote.count == 1 ? "" : "s",
                                       wordings.size() > 1 ? " like this" : ""));
  if (part == &Verdict::cause) group.typical.push_back(shown);
}

void summarise(FailureGroup& group) {
  const std::vector<const Result*> voters = voters_of(group);
  const std::vector<Vote> places = votes(voters, &Verdict::where);
  const std::vector<Vote> causes = votes(voters, &Verdict::cause);
  // Around a thousand outputs are enough to show a pattern, and few enough to take in.
  const auto merit = [&](const Result* r) {
    return std::tuple(!r->smallest.empty(), std::ranges::binary_search(voters, r),
                      r->verdict ? 0 : r->reason.size(),
                      !causes.empty() && gist(*r, &Verdict::cause) == causes[0].gist,
                      !places.empty() && gist(*r, &Verdict::where) == places[0].gist,
                      r->verdict && r->verdict->rule == Rule::exact,
                      -std::abs(std::log2(1 + outputs(*r)) - 10));
  };
  group.example = std::ranges::max(group.members, {}, merit);
  if (group.example->verdict) group.typical.push_back(&*group.example->verdict);
  for (const Vote& vote : places) add_pattern(vote, &Verdict::where, voters, group);
  for (const Vote& vote : causes) add_pattern(vote, &Verdict::cause, voters, group);
}

}  // namespace

std::string failure_kind(const Result& result) {
  if (result.status == Status::build_error) return "does not build";
  if (!result.verdict) {
    return fmt::format("{} ({})", name(result.status), result.phase ? name(*result.phase) : "");
  }
  switch (result.verdict->rule) {
    case Rule::launch:
      return "the driver refuses or aborts the launch";
    case Rule::stray_access:
      return is_arbiters_report(result) ? "its behaviour is undefined"
                                        : "reads or writes memory that it must not";
    case Rule::padding:
      return "padding is not zero";
    case Rule::unwritten:
      return kUnwritten;
    case Rule::repeatability:
      return "fails only some of the time";
    default:
      return kWrongValues;
  }
}

std::vector<FailureGroup> group_failures(const Row& row) {
  if (is_of_forms(row)) return group_form_failures(row);
  std::vector<FailureGroup> groups;
  for (const Result* result : row.results) {
    if (!is_failure(result->status)) continue;
    const std::string kind = failure_kind(*result);
    const auto found = std::ranges::find(groups, kind, &FailureGroup::kind);
    (found != groups.end() ? *found : groups.emplace_back(FailureGroup{kind}))
        .members.push_back(result);
  }
  // Where beta scales C, an output that is never written holds a wrong value instead of poison.
  const auto unwritten = std::ranges::find(groups, kUnwritten, &FailureGroup::kind);
  const auto wrong = std::ranges::find(groups, kWrongValues, &FailureGroup::kind);
  const auto has_beta = [](const Result* result) {
    return result->named.value_or(Case{}).beta.has_value();
  };
  if (unwritten != groups.end() && wrong != groups.end() &&
      std::ranges::all_of(wrong->members, has_beta)) {
    std::ranges::copy(wrong->members, std::back_inserter(unwritten->members));
    groups.erase(wrong);
  }
  for (FailureGroup& group : groups) summarise(group);
  std::ranges::stable_sort(groups, std::greater(),
                           [](const FailureGroup& g) { return g.members.size(); });
  return groups;
}

}  // namespace ulpscope
