#include "ulpscope/tools/report_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/csv.h"
#include "ulpscope/compare/report/html.h"
#include "ulpscope/compare/report/json.h"
#include "ulpscope/compare/report/junit.h"
#include "ulpscope/compare/report/markdown.h"

namespace ulpscope {

namespace fs = std::filesystem;

std::vector<Option> ReportOptions::report_options() {
  return {{"--json", &json_, "FILE", "Write the results as JSON, the stored form"},
          {"--junit", &junit_, "FILE", "Write JUnit XML"},
          {"--csv", &csv_, "FILE", "Write CSV"},
          {"--html", &html_, "FILE", "Write one self-contained page"},
          {"--markdown", &markdown_, "FILE", "Write Markdown, as for a pull request"}};
}

std::vector<Option> ReportOptions::baseline_options() {
  return {{"--baseline", &baseline_path_, "FILE", "Known failures, which do not fail the run"},
          {"--write-baseline", &new_baseline_, "FILE", "Write this run's failures as a baseline"}};
}

std::vector<ReportOptions::Output> ReportOptions::outputs() const {
  std::vector<Output> wanted;
  for (const Output& output : std::initializer_list<Output>{{json_, to_json},
                                                            {junit_, to_junit},
                                                            {csv_, to_csv},
                                                            {html_, to_html},
                                                            {markdown_, to_markdown},
                                                            {new_baseline_, to_baseline}}) {
    if (!output.path.empty()) wanted.push_back(output);
  }
  return wanted;
}

void ReportOptions::prepare() {
  for (const Output& output : outputs()) require_writable(output.path);
  if (baseline_path_.empty()) return;
  std::error_code missing;
  if (fs::equivalent(baseline_path_, new_baseline_, missing)) allow_update(new_baseline_);
  baseline_ = parse_baseline(read_text(baseline_path_, kMaxBaselineBytes), baseline_path_);
}

std::string ReportOptions::journal() const {
  for (const Output& output : outputs()) {
    if (!is_stream(output.path)) return output.path + ".journal";
  }
  return "";
}

std::string ReportOptions::apply_baseline(Run& run) const {
  if (baseline_path_.empty()) return "";
  const BaselineNews news = ulpscope::apply_baseline(baseline_, run);
  return listing("new failures, not in the baseline", news.fresh) +
         listing("fixed: in the baseline, and passing", news.fixed) +
         listing("missing: in the baseline, and not run", news.missing);
}

void ReportOptions::publish(const Run& run, const std::string& text) const {
  std::vector<std::string> errors;
  std::string page;
  for (const Output& output : outputs()) {
    // A baseline from part of a run would drop the failures that were not reached.
    if (&output.path == &new_baseline_ && interrupt_signal() != 0) continue;
    try {
      write_file(output.path, {output.render(run)});
      if (&output.path == &html_) {
        page =
            fmt::format("Report: {}\n", printable(fs::absolute(html_).lexically_normal().string()));
      }
    } catch (const Error& error) {
      errors.emplace_back(error.what());
    }
  }
  print(text + page);
  if (!errors.empty()) throw Error(fmt::format("{}", fmt::join(errors, "\n")));
}

}  // namespace ulpscope
