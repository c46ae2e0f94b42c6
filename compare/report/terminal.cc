#include "ulpscope/compare/report/terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/failure_group.h"
#include "ulpscope/compare/report/form_rows.h"
#include "ulpscope/compare/report/speed.h"
#include "ulpscope/compare/verdict/verdict_text.h"

namespace ulpscope {
namespace {

// The first line as wrapped words, and a driver's log below it as it is.
std::string with_log(std::string_view lead, std::string_view text) {
  constexpr size_t kMaxLines = 40;
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  std::string result = wrapped(lead, lines[0]);
  for (size_t i = 1; i < std::min(lines.size(), kMaxLines); ++i) {
    result += fmt::format("    | {}\n", lines[i]);
  }
  if (lines.size() > kMaxLines) result += "    | ... (the JSON report has the rest)\n";
  return result;
}

// The reason is that of the plainest form that failed, and the rest is of the reduced one.
std::string finding_text(const Row& row, const FailureGroup& group) {
  const Result& example = *group.example;
  std::string text =
      wrapped("FAIL ", fmt::format("{} of {} forms on {}: {}", kernel_count(group.members),
                                   kernel_count(row.results), row.device, group.kind));
  for (const std::string& pattern : group.patterns) text += wrapped("  trigger   ", pattern);
  text += with_log("  reason    ", example.reason);
  if (!example.evidence.empty()) text += wrapped("  evidence  ", example.evidence);
  return text + fmt::format("  repeat    {}\n\n", example.command);
}

std::string group_text(const Row& row, const FailureGroup& group) {
  if (is_of_forms(row)) return finding_text(row, group);
  const Result& example = *group.example;
  std::string text =
      wrapped("FAIL ", fmt::format("{} on {}: {}, in {} of {} cases", row.kernel, row.device,
                                   group.kind, group.members.size(), row.results.size()));
  if (group.members.size() > 1) {
    for (const std::string& pattern : group.patterns) text += wrapped("  pattern   ", pattern);
  }
  if (example.status != Status::build_error) text += fmt::format("  case      {}\n", example.test);
  text += with_log("  reason    ", example.reason);
  if (example.verdict && (example.verdict->wrong != 0 || example.verdict->rule == Rule::accuracy)) {
    for (const std::string& line : element_lines(*example.verdict)) {
      text += fmt::format("{:12}{}\n", "", line);
    }
  }
  if (!example.smallest.empty()) text += fmt::format("  smallest  {}\n", example.smallest);
  if (!example.evidence.empty()) text += wrapped("  evidence  ", example.evidence);
  if (!example.command.empty()) text += fmt::format("  repeat    {}\n", example.command);
  return text + '\n';
}

// Why cases were not run or not judged: the commonest few reasons.
std::string omissions_text(const Row& row) {
  std::map<std::string, size_t> counts;
  for (const Result* result : row.results) {
    if (result->status == Status::skip) ++counts["skipped: " + result->reason];
    if (result->status == Status::inconclusive) ++counts["inconclusive: " + result->reason];
    if (result->status == Status::not_run) ++counts["not run: " + result->reason];
  }
  std::vector<std::pair<std::string, size_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<std::string, size_t>::second);
  ranked.resize(std::min<size_t>(ranked.size(), 3));
  std::string text;
  for (const auto& [reason, count] : ranked) {
    text += wrapped("      ", fmt::format("{} {}", count, reason));
  }
  return text;
}

std::string table_text(const Run& run, const std::vector<Row>& rows) {
  constexpr std::string_view kLayout = "  {:<35} {:>6} {:>6} {:>6} {:>10} {:>10} {:>10}  {}\n";
  std::string text;
  for (const Row& row : rows) {
    if (&row == rows.data() || row.device != (&row - 1)->device) {
      const DeviceRecord device = run.device(row.device);
      text += wrapped("", device.platform.empty()
                              ? row.device
                              : fmt::format("{} ({}, driver {})", row.device, device.platform,
                                            device.driver_version));
      text += fmt::format(kLayout, "kernel", "pass", "fail", "skip", "max ULP", "max rel",
                          "bound used", "verdict");
    }
    const Tally& t = row.tally;
    const auto figure = [&](const std::string& value) { return t.measured != 0 ? value : "-"; };
    text += fmt::format(kLayout, fitted(row.kernel, 35), t.count(Status::pass), t.failures(),
                        t.count(Status::skip), figure(short_number(t.max_ulp)),
                        figure(short_number(t.max_relative)),
                        figure(short_number(100 * t.bound_used) + '%'), t.verdict());
    text += omissions_text(row);
    if (&row == &rows.back() || row.device != (&row + 1)->device) text += '\n';
  }
  return text;
}

std::string findings_text(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& f : findings) {
    if (&f == findings.data() || f.device != (&f - 1)->device || f.subject != (&f - 1)->subject) {
      text += (text.empty() ? "" : "\n") + wrapped("", f.device + ": " + f.subject);
    }
    text += wrapped(fmt::format("  {:<28} ", f.property),
                    describe(f) + (f.contradicts ? " MISMATCH" : ""));
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

std::string summary_line(const Run& run) {
  const Tally total = tally(run.results);
  const size_t inconclusive = total.count(Status::inconclusive);
  const std::string_view verdicts[] = {"PASS", "FAIL",
                                       inconclusive != 0 ? "INCONCLUSIVE" : "NOTHING RAN"};
  const bool only_unfinished = total.failures() == 0 && total.count(Status::not_run) > total.known;
  std::string text =
      fmt::format("{}: {} passed, {} failed, {} skipped",
                  only_unfinished ? "UNFINISHED" : verdicts[exit_code(run)],
                  total.count(Status::pass), total.failures(), total.count(Status::skip));
  if (inconclusive != 0) text += fmt::format(", {} inconclusive", inconclusive);
  if (total.count(Status::not_run) != 0) {
    text += fmt::format(", {} not run", total.count(Status::not_run));
  }
  if (!run.findings.empty()) {
    const auto mismatches = std::ranges::count_if(run.findings, &Finding::contradicts);
    if (run.results.empty()) text.resize(text.find(' '));
    text += fmt::format("{} {} findings, of which {} contradict what is reported or claimed",
                        run.results.empty() ? "" : ";", run.findings.size(), mismatches);
  }
  if (total.excused != 0) text += fmt::format("; {} outputs were excused", total.excused);
  if (total.known != 0) text += fmt::format(" ({} known from the baseline)", total.known);
  return text;
}

std::string run_text(const Run& run, const std::string& news) {
  const std::vector<Row> rows = shown_rows(run.results);
  std::string text = findings_text(run.findings);
  for (const Row& row : rows) {
    Row fresh = row;
    std::erase_if(fresh.results, [](const Result* result) { return result->known; });
    for (const FailureGroup& group : group_failures(fresh)) text += group_text(row, group);
  }
  text += timings_text(run) + table_text(run, rows);
  if (tally(run.results).max_ulp > 1000) {
    text +=
        "note: ULP and relative error explode where terms cancel; they are shown, and never "
        "decide\n";
  }
  for (const KernelRecord& kernel : run.kernels) {
    if (!kernel.coverage.empty()) text += wrapped("note: ", kernel.name + ": " + kernel.coverage);
  }
  if (const size_t unjudged = tally(run.results).unjudged; unjudged != 0) {
    text += wrapped("note: ",
                    fmt::format("in {} cases the bound says nothing of some outputs: it reaches S, "
                                "as subnormals may flush or a long sum has few bits",
                                unjudged));
  }
  return text + news + summary_line(run) + '\n';
}

}  // namespace ulpscope
