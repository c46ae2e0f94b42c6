#include "ulpscope/compare/report/diff.h"

#include <fmt/format.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/report/json.h"
#include "ulpscope/compare/report/junit.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {
namespace {

struct DiffOptions {
  std::string old_path, new_path, old_device, new_device;
  std::string json, junit;
  bool all = false;
};

void keep_only(Run& run, const auto& is_wanted) {
  const auto is_other = [&](const auto& entry) { return !is_wanted(entry.device); };
  std::erase_if(run.results, is_other);
  std::erase_if(run.findings, is_other);
}

Run read_side(const std::string& path, const std::string& device) {
  Run run = read_run(path);
  // A platform's whole name is not always part of its driver's.
  const auto is_wanted = [&](const std::string& name) {
    return contains_ignoring_case(full_name(run, name), device) ||
           contains_ignoring_case(run.device(name).platform, device);
  };
  keep_only(run, is_wanted);
  std::vector<DeviceRecord> wanted = run.devices;
  std::erase_if(wanted, [&](const DeviceRecord& record) { return !is_wanted(record.name); });
  run.devices = std::move(wanted);
  if (run.results.empty() && run.findings.empty()) {
    throw Error(fmt::format("{} has no results{}", path,
                            device.empty() ? "" : " for the device " + device));
  }
  return run;
}

int diff(const DiffOptions& options) {
  for (const std::string& path : {options.json, options.junit}) {
    if (!path.empty()) require_writable(path);
  }
  Run older = read_side(options.old_path, options.old_device);
  const Run newer = read_side(options.new_path, options.new_device);
  // Devices that the user left out of the new run have not gone missing.
  if (!options.new_device.empty() && older.devices.size() > 1) {
    keep_only(older, [&](const std::string& name) { return !newer.device(name).name.empty(); });
  }
  const Difference difference = diff_runs(older, newer);
  if (difference.compared + difference.count(ChangeKind::regression) == 0) {
    throw Error(
        "the runs have no kernel, case and device in common; --old-device and --new-device pair "
        "two devices");
  }
  if (!options.json.empty()) write_file(options.json, {to_json(difference)});
  if (!options.junit.empty()) write_file(options.junit, {to_junit(difference.judged)});
  print(to_text(difference, options.all ? SIZE_MAX : 20));
  return difference.is_worse() ? 1 : 0;
}

}  // namespace

Command diff_command() {
  const auto o = std::make_shared<DiffOptions>();
  return {
      "diff",
      "Show regressions, fixes, changed findings and accuracy drift between two runs",
      "  ulpscope diff old.json new.json --junit diff.xml\n  ulpscope diff run.json run.json "
      "--old-device pthread --new-device nvidia",
      {{"old", &o->old_path, "FILE", "The earlier run", true},
       {"new", &o->new_path, "FILE", "The later run", true},
       {"--old-device", &o->old_device, "TEXT", "Only this device or driver of the earlier run"},
       {"--new-device", &o->new_device, "TEXT", "Only this device or driver of the later run"},
       {"--all", &o->all, "", "List every change, not only the first 20 of each kind"},
       {"--json", &o->json, "FILE", "Write every change as JSON"},
       {"--junit", &o->junit, "FILE", "Write JUnit XML, in which only what got worse fails"}},
      [o](const Invocation&) { return diff(*o); }};
}

}  // namespace ulpscope
