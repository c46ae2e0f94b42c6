#include "ulpscope/compare/report/terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/report/failure_group.h"
#include "ulpscope/compare/report/figures.h"
#include "ulpscope/compare/report/form_rows.h"
#include "ulpscope/compare/report/speed.h"
#include "ulpscope/compare/verdict/metrics_text.h"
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
std::string finding_text(const Row& row, const std::string& device, const FailureGroup& group) {
  const Result& example = *group.example;
  std::string text =
      wrapped("FAIL ", fmt::format("{} of {} forms on {}: {}", kernel_count(group.members),
                                   kernel_count(row.results), device, group.kind));
  for (const std::string& pattern : group.patterns) text += wrapped("  trigger   ", pattern);
  text += with_log("  reason    ", example.reason);
  if (!example.evidence.empty()) text += wrapped("  evidence  ", example.evidence);
  return text + fmt::format("  repeat    {}\n\n", example.command);
}

std::string group_text(const Row& row, const std::string& device, const FailureGroup& group) {
  if (is_of_forms(row)) return finding_text(row, device, group);
  const Result& example = *group.example;
  std::string text =
      wrapped("FAIL ", fmt::format("{} on {}: {}, in {} of {} cases", row.kernel, device,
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

// Empty if no kernel has any error on ordinary data.
std::string accuracy_text(std::span<const Row> rows, std::span<const std::vector<Slice>> slices) {
  constexpr std::string_view kLayout =
      "{:<2}{:<29} {:<11} {:>7} {:>7} {:>7} {:>8} {:>8} {:>7} {:>6}\n";
  std::string text;
  bool has_failed = false;
  for (size_t i = 0; i < rows.size(); ++i) {
    std::string kernel = fitted(rows[i].kernel, 29);
    for (const Slice& slice : slices[i]) {
      const Figures figures = pooled(slice.results);
      has_failed |= figures.failed != 0;
      const auto [ulp, relative, bits] = leads(figures.ulp, figures.relative);
      text += fmt::format(kLayout, figures.failed != 0 ? "!" : "", std::exchange(kernel, ""),
                          slice.name, figures.terms, ulp.typical, ulp.rare, relative.typical,
                          relative.rare, bits.typical, bits.rare);
    }
  }
  if (text.empty()) return text;
  return fmt::format("{:<45}{}{:>16}{:>18}{:>15}\n", has_failed ? "! has failed cases" : "",
                     "median", kLeadNames[0], kLeadNames[1], kLeadNames[2]) +
         fmt::format(kLayout, "", "kernel", "data", "k", "median", "99%", "median", "99%", "median",
                     "99%") +
         text + '\n';
}

std::string verdicts_text(std::span<const Row> rows) {
  constexpr std::string_view kLayout = "  {:<35} {:>6} {:>6} {:>6} {:>11}  {}\n";
  std::string text =
      fmt::format(kLayout, "kernel", "pass", "fail", "skip", "bound used", "verdict");
  for (const Row& row : rows) {
    if (const std::string reason = why_left_out(row); !reason.empty()) {
      text += wrapped(fmt::format("  {:<35}   ", fitted(row.kernel, 35)), "left out: " + reason);
      continue;
    }
    const Tally& t = row.tally;
    const std::string used =
        t.measured == 0 ? "-"
        : t.failures() != 0 && (t.bound_used > 1 || pooled(row.results).infinite != 0)
            ? "over 100%"
            : short_number(100 * t.bound_used) + '%';
    text += fmt::format(kLayout, fitted(row.kernel, 35), t.count(Status::pass), t.failures(),
                        t.count(Status::skip), used, t.verdict());
    for (const std::string& line : omissions(row)) text += wrapped("      ", line);
  }
  return text + '\n';
}

// `rows` are in order of device.
std::string tables_text(const Run& run, std::span<const Row> rows) {
  const std::vector<std::vector<Slice>> slices = by_ordinary_data(rows);
  std::string text;
  for (size_t first = 0; first < rows.size();) {
    const std::string& device = rows[first].device;
    const auto own = rows.subspan(first, std::ranges::count(rows, device, &Row::device));
    text += wrapped("", full_name(run, device)) +
            accuracy_text(own, std::span(slices).subspan(first)) + verdicts_text(own);
    first += own.size();
  }
  return text;
}

std::string findings_text(const Run& run) {
  std::string text;
  for (const Finding& f : run.findings) {
    if (&f == run.findings.data() || f.device != (&f - 1)->device ||
        f.subject != (&f - 1)->subject) {
      text += (text.empty() ? "" : "\n") + wrapped("", full_name(run, f.device) + ": " + f.subject);
    }
    text += wrapped(fmt::format("  {:<28} ", f.property),
                    describe(f) + (f.contradicts ? " MISMATCH" : ""));
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

std::string run_text(const Run& run, const std::string& news) {
  const std::vector<Row> rows = shown_rows(run.results);
  std::string text = findings_text(run);
  for (const Row& row : rows) {
    Row fresh = row;
    std::erase_if(fresh.results, [](const Result* result) { return result->known; });
    for (const FailureGroup& group : group_failures(fresh)) {
      text += group_text(row, full_name(run, row.device), group);
    }
  }
  text += timings_text(run) + tables_text(run, rows);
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
