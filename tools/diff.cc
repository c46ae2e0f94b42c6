#include "ulpscope/compare/report/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/json.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {
namespace {

struct DiffOptions {
  std::string old_path, new_path, old_device, new_device;
  bool all = false;
};

Run read_side(const std::string& path, const std::string& device) {
  Run run = read_run(path);
  std::erase_if(run.results, [&](const Result& result) {
    return !contains_ignoring_case(result.device, device) &&
           !contains_ignoring_case(run.device(result.device).platform, device);
  });
  if (run.results.empty()) {
    throw Error(fmt::format("{} has no results{}", path,
                            device.empty() ? "" : " for the device " + device));
  }
  return run;
}

std::string drift_text(const std::vector<Drift>& drifts) {
  constexpr std::string_view kLayout = "  {:<40} {:>9} {:>13} {:>14} {:>11}\n";
  std::string text;
  for (const Drift& drift : drifts) {
    if (&drift == drifts.data() || drift.device != (&drift - 1)->device) {
      text += fmt::format("{}\n", drift.device);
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

int diff(const DiffOptions& options) {
  const Difference d = diff_runs(read_side(options.old_path, options.old_device),
                                 read_side(options.new_path, options.new_device));
  if (d.compared + d.regressions.size() == 0) {
    throw Error(
        "the runs have no kernel, case and device in common; --old-device and --new-device pair "
        "two devices");
  }
  const size_t most = options.all ? SIZE_MAX : 20;
  size_t changed = 0;
  for (const Drift& drift : d.drifts) changed += drift.changed_bits;
  print(fmt::format("{}\n\n", fmt::join(d.notes, "\n")) +
        listing("regressions", d.regressions, most) + listing("fixes", d.fixes, most) +
        listing("ran only in the old run", d.lost, most) +
        listing("ran only in the new run", d.added, most) + drift_text(d.drifts) +
        fmt::format("{} results compared: {} regressions, {} fixes, {} with changed output bits\n",
                    d.compared, d.regressions.size(), d.fixes.size(), changed));
  return d.regressions.empty() ? 0 : 1;
}

}  // namespace

Command diff_command() {
  const auto o = std::make_shared<DiffOptions>();
  return {"diff",
          "Show regressions, fixes, changed bits and accuracy drift between two runs",
          "  ulpscope diff old.json new.json\n  ulpscope diff run.json run.json --old-device "
          "pthread --new-device nvidia",
          {{"old", &o->old_path, "FILE", "The earlier run", true},
           {"new", &o->new_path, "FILE", "The later run", true},
           {"--old-device", &o->old_device, "TEXT", "Only this device of the earlier run"},
           {"--new-device", &o->new_device, "TEXT", "Only this device of the later run"},
           {"--all", &o->all, "", "List every change, not only the first 20 of each kind"}},
          [o](const Invocation&) { return diff(*o); }};
}

}  // namespace ulpscope
