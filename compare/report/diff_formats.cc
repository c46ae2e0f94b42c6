// A difference for people, and as JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <map>

#include "ulpscope/base/layout.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/report/diff.h"

namespace ulpscope {
namespace {

std::string describe(const Change& change, const Run& run) {
  const std::string outcome = change.before.empty() ? change.now
                              : change.now.empty()  ? "was " + change.before
                                                    : change.before + " -> " + change.now;
  return fmt::format("{} {} on {}: {}{}{}", change.kernel, change.test,
                     short_name(run, change.device), outcome, change.reason.empty() ? "" : ": ",
                     change.reason);
}

// Forms that reduce alike share a line.
std::vector<std::string> lines_of(const Difference& difference, ChangeKind kind) {
  std::map<std::pair<std::string, std::string>, std::vector<const Change*>> triggers;
  std::vector<std::string> lines, others;
  for (const Change& change : difference.changes) {
    if (change.kind != kind) continue;
    if (change.reduced.empty() || (kind != ChangeKind::regression && kind != ChangeKind::fix)) {
      others.push_back(describe(change, difference.judged));
    } else {
      triggers[{change.device, change.reduced}].push_back(&change);
    }
  }
  lines.reserve(triggers.size() + others.size());
  for (const auto& [key, changes] : triggers) {
    lines.push_back(fmt::format(
        "{} cases of forms that reduce to {} on {}: {} -> {}", changes.size(), key.second,
        short_name(difference.judged, key.first), changes[0]->before, changes[0]->now));
  }
  lines.insert(lines.end(), others.begin(), others.end());
  return lines;
}

std::string drift_text(const std::vector<Drift>& drifts, const Run& run) {
  constexpr std::string_view kLayout = "  {:<40} {:>9} {:>13} {:>14} {:>11}\n";
  std::string text;
  for (const Drift& drift : drifts) {
    if (&drift == drifts.data() || drift.device != (&drift - 1)->device) {
      text += full_name(run, drift.device) + '\n';
      text +=
          fmt::format(kLayout, "kernel", "both pass", "changed bits", "error drift", "furthest");
    }
    text += fmt::format(kLayout, fitted(drift.kernel, 40), drift.compared, drift.changed_bits,
                        fmt::format("x{:.3f}", drift.error_ratio),
                        "x" + short_number(drift.worst_ratio));
    if (!drift.worst_case.empty()) text += fmt::format("      furthest: {}\n", drift.worst_case);
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

std::string to_text(const Difference& difference, size_t most) {
  // In the order of ChangeKind.
  constexpr std::string_view kHeadings[] = {"regressions",
                                            "passed, and now skipped or not run",
                                            "fixes",
                                            "changed findings",
                                            "ran only in the old run",
                                            "ran only in the new run"};
  std::string text = fmt::format("{}\n\n", fmt::join(difference.notes, "\n"));
  for (size_t kind = 0; kind < std::size(kHeadings); ++kind) {
    text += listing(kHeadings[kind], lines_of(difference, ChangeKind(kind)), most);
  }
  size_t changed = 0;
  for (const Drift& drift : difference.drifts) changed += drift.changed_bits;
  text += drift_text(difference.drifts, difference.judged);
  text += fmt::format("{} results compared: {} regressions, {} fixes, {} with changed output bits",
                      difference.compared, difference.count(ChangeKind::regression),
                      difference.count(ChangeKind::fix), changed);
  for (const ChangeKind kind : {ChangeKind::untested, ChangeKind::finding}) {
    const size_t count = difference.count(kind);
    if (count != 0) text += fmt::format("; {} {}", count, kHeadings[size_t(kind)]);
  }
  return text + '\n';
}

std::string to_json(const Difference& difference) {
  using Json = nlohmann::ordered_json;
  Json changes = Json::array(), drifts = Json::array();
  for (const Change& c : difference.changes) {
    changes.push_back({{"change", name(c.kind)},
                       {"kernel", c.kernel},
                       {"case", c.test},
                       {"device", c.device},
                       {"old", c.before},
                       {"new", c.now},
                       {"reason", c.reason},
                       {"reduced", c.reduced}});
  }
  for (const Drift& d : difference.drifts) {
    drifts.push_back({{"kernel", d.kernel},
                      {"device", d.device},
                      {"both_pass", d.compared},
                      {"changed_bits", d.changed_bits},
                      {"error_ratio", d.error_ratio},
                      {"furthest_ratio", d.worst_ratio},
                      {"furthest_case", d.worst_case}});
  }
  const Json all = {{"diff_schema", 1},          {"worse", difference.is_worse()},
                    {"notes", difference.notes}, {"compared", difference.compared},
                    {"changes", changes},        {"drifts", drifts}};
  return all.dump(1) + '\n';
}

}  // namespace ulpscope
