#include "ulpscope/compare/report/counts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "ulpscope/compare/report/form_rows.h"

namespace ulpscope {
namespace {

// In the order of Status.
constexpr std::string_view kEndings[] = {"passed",    "failed",        "skipped", "crashed",
                                         "timed out", "did not build", "not run", "inconclusive"};

using Omission = std::pair<std::pair<Status, std::string_view>, size_t>;

std::vector<Omission> ranked_omissions(const Row& row) {
  std::map<Omission::first_type, size_t> counts;
  for (const Result* r : row.results) {
    if (r->status != Status::pass && !is_failure(r->status)) ++counts[{r->status, r->reason}];
  }
  std::vector<Omission> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), &Omission::second);
  ranked.resize(std::min<size_t>(ranked.size(), 3));
  return ranked;
}

}  // namespace

std::string summary_line(const Run& run) {
  const Tally total = tally(run.results);
  size_t skipped = total.count(Status::skip);
  std::set<std::string> left_out;
  for (const Row& row : shown_rows(run.results)) {
    if (why_left_out(row).empty()) continue;
    skipped -= row.results.size();
    left_out.insert(row.kernel);
  }
  const size_t inconclusive = total.count(Status::inconclusive);
  const std::string_view verdicts[] = {"PASS", "FAIL",
                                       inconclusive != 0 ? "INCONCLUSIVE" : "NOTHING RAN"};
  const bool only_unfinished = total.failures() == 0 && total.count(Status::not_run) > total.known;
  std::string text = fmt::format("{}: {} passed, {} failed, {} skipped",
                                 only_unfinished ? "UNFINISHED" : verdicts[exit_code(run)],
                                 total.count(Status::pass), total.failures(), skipped);
  if (inconclusive != 0) text += fmt::format(", {} inconclusive", inconclusive);
  if (total.count(Status::not_run) != 0) {
    text += fmt::format(", {} not run", total.count(Status::not_run));
  }
  if (const size_t count = left_out.size(); count != 0) {
    text += fmt::format("; {} kernel{} left out", count, count == 1 ? "" : "s");
  }
  if (!run.findings.empty()) {
    const auto mismatches = std::ranges::count_if(run.findings, &Finding::contradicts);
    if (run.results.empty()) text.resize(text.find(' '));
    text += fmt::format("{} {} findings, of which {} contradict{} what is reported or claimed",
                        run.results.empty() ? "" : ";", run.findings.size(), mismatches,
                        mismatches == 1 ? "s" : "");
  }
  if (total.excused != 0) text += fmt::format("; {} outputs were excused", total.excused);
  if (total.known != 0) text += fmt::format(" ({} known from the baseline)", total.known);
  return text;
}

std::string counts_text(const Tally& tally) {
  std::vector<std::string> counts;
  for (size_t i = 0; i < std::size(kEndings); ++i) {
    if (tally.counts[i] != 0) counts.push_back(fmt::format("{} {}", tally.counts[i], kEndings[i]));
  }
  return fmt::to_string(fmt::join(counts, ", "));
}

std::vector<std::string> omissions(const Row& row) {
  std::vector<std::string> lines;
  for (const auto& [kind, count] : ranked_omissions(row)) {
    lines.push_back(fmt::format("{} {}: {}", count, kEndings[size_t(kind.first)], kind.second));
  }
  return lines;
}

std::string why_left_out(const Row& row) {
  if (row.results.size() < 2 || row.tally.count(Status::skip) != row.results.size()) return "";
  return std::string(ranked_omissions(row)[0].first.second);
}

}  // namespace ulpscope
