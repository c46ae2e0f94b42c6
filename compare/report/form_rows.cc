#include "ulpscope/compare/report/form_rows.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "ulpscope/base/form_name.h"

namespace ulpscope {

bool is_of_forms(const Row& row) {
  return !row.results.empty() && is_form_name(row.results[0]->kernel);
}

std::vector<Row> shown_rows(const std::vector<Result>& results) {
  std::vector<Row> rows;
  std::map<std::string, size_t> places;  // Of each device's forms.
  for (Row& row : rows_of(results)) {
    if (!is_of_forms(row)) {
      rows.push_back(std::move(row));
      continue;
    }
    const auto [place, is_new] = places.try_emplace(row.device, rows.size());
    if (is_new) rows.push_back({std::string(kAllForms), row.device});
    for (const Result* result : row.results) {
      rows[place->second].tally.add(*result);
      rows[place->second].results.push_back(result);
    }
  }
  return rows;
}

std::vector<FailureGroup> group_form_failures(const Row& row) {
  using Key = std::tuple<std::string_view, std::string_view, Status, std::optional<Action>>;
  std::map<Key, FailureGroup> found;
  for (const Result* result : row.results) {
    if (!is_failure(result->status)) continue;
    found[{result->reduced, result->evidence, result->status, result->phase}].members.push_back(
        result);
  }
  std::vector<FailureGroup> groups;
  for (auto& [key, group] : found) {
    const Result& example =
        *(group.example = std::ranges::min(
              group.members, {}, [](const Result* result) { return result->kernel.size(); }));
    group.kind = failure_kind(example);
    if (!example.trigger.empty()) {
      group.patterns.push_back(example.trigger);
    } else if (example.evidence.empty()) {
      group.patterns.emplace_back(
          "not reduced: a form's command reduces it, and --shrink-time gives more time");
    }
    groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const FailureGroup& group) {
    return std::pair(!group.example->reduced.empty(), group.members.size());
  });
  return groups;
}

size_t kernel_count(const std::vector<const Result*>& results) {
  std::set<std::string_view> names;
  for (const Result* result : results) names.insert(result->kernel);
  return names.size();
}

}  // namespace ulpscope
