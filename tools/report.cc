#include <algorithm>

#include "ulpscope/compare/report/json.h"
#include "ulpscope/compare/report/merge.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/tools/report_options.h"

namespace ulpscope {
namespace {

struct ReportCommandOptions {
  std::vector<std::string> paths;
  ReportOptions reports;
};

int report(ReportCommandOptions& options) {
  options.reports.prepare();
  std::vector<Run> runs;
  std::ranges::transform(options.paths, std::back_inserter(runs), read_run);
  Run run = merge_runs(std::move(runs));
  const std::string news = options.reports.apply_baseline(run);
  options.reports.publish(run, run_text(run, news));
  return exit_code(run);
}

}  // namespace

Command report_command() {
  const auto o = std::make_shared<ReportCommandOptions>();
  Command command{"report",
                  "Merge stored runs, and write them in any format",
                  "  ulpscope report shard*.json --json all.json --junit all.xml\n"
                  "  ulpscope report run.json probe.json bench.json --html report.html",
                  {{"runs", &o->paths, "FILE", "JSON from run, bench, probe or compare", true}},
                  [o](const Invocation&) { return report(*o); }};
  command.add(o->reports.report_options());
  command.add(o->reports.baseline_options());
  return command;
}

}  // namespace ulpscope
