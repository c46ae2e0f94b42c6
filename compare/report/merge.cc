#include "ulpscope/compare/report/merge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/report/device_names.h"

namespace ulpscope {
namespace {

// Where one name stands for devices of several drivers, each gets its driver as part of its name.
void tell_drivers_apart(std::vector<Run>& runs) {
  std::map<std::string, std::set<std::string>> drivers;
  for (const Run& run : runs) {
    for (const DeviceRecord& device : run.devices) {
      drivers[own_name(run, device.name)].insert(driver_of(device));
    }
  }
  for (Run& run : runs) {
    std::map<std::string, std::string> names;
    for (const DeviceRecord& device : run.devices) {
      if (drivers[own_name(run, device.name)].size() > 1) {
        names[device.name] = full_name(run, device.name);
      }
    }
    const auto rename = [&](std::string& device) {
      if (const auto found = names.find(device); found != names.end()) device = found->second;
    };
    for (DeviceRecord& device : run.devices) rename(device.name);
    for (Result& result : run.results) rename(result.device);
    for (Finding& finding : run.findings) rename(finding.device);
  }
}

void require_all(const std::multiset<size_t>& present, size_t count, const std::string& owner) {
  std::vector<std::string> missing;
  for (size_t index = 1; index <= count; ++index) {
    if (!present.contains(index)) missing.push_back(fmt::format("{}/{}", index, count));
  }
  if (missing.empty()) return;
  const size_t total = missing.size();
  missing.resize(std::min<size_t>(total, 20));
  throw Error(fmt::format("missing shard{} {}{}{}", total == 1 ? "" : "s", fmt::join(missing, ", "),
                          total > 20 ? ", ..." : "", owner));
}

void require_whole_shards(const std::vector<Run>& runs) {
  struct Family {
    std::multiset<size_t> all;
    std::map<std::string, std::multiset<size_t>> by_device;
  };
  std::map<std::pair<std::string, size_t>, Family> families;
  for (const Run& run : runs) {
    if (run.shard.count == 1) continue;
    Family& family = families[{run.plan, run.shard.count}];
    family.all.insert(run.shard.index);
    for (const DeviceRecord& device : run.devices) {
      if (family.by_device[device.name].contains(run.shard.index)) {
        throw Error(fmt::format("shard {}/{} is given twice for {}", run.shard.index,
                                run.shard.count, device.name));
      }
      family.by_device[device.name].insert(run.shard.index);
    }
  }
  for (const auto& [key, family] : families) {
    require_all(family.all, key.second,
                families.size() > 1 ? " (the runs differ in their kernels, cases or seeds)" : "");
    // Each shard once may be on whatever device its machine had. Beyond that, each device needs
    // all.
    if (family.all.size() == key.second) continue;
    for (const auto& [device, present] : family.by_device) {
      require_all(present, key.second, " for " + device);
    }
  }
}

// A check, a timing and a probe of one case may stand side by side, and each shard may lose its
// driver. A result that did not pass has no timing, so its run tells which it is.
void require_no_doubles(const std::vector<Run>& runs) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view, bool, bool>;
  std::map<Key, const Run*> owners;
  for (const Run& run : runs) {
    const bool has_timings = std::ranges::count(run.devices, kHostKind, &DeviceRecord::kind) != 0;
    for (const Result& r : run.results) {
      const bool passed = r.status == Status::pass;
      const Key key{r.device, r.kernel, r.test, passed ? r.timing.has_value() : has_timings,
                    !passed && !run.findings.empty()};
      if (r.kernel != kDriverSubject && owners.try_emplace(key, &run).first->second != &run) {
        throw Error(describe(r) + " is given twice; to compare two runs, use 'ulpscope diff'");
      }
    }
  }
}

void add_record(const DeviceRecord& device, std::vector<DeviceRecord>& all) {
  const auto same = std::ranges::find(all, device.name, &DeviceRecord::name);
  if (same == all.end()) {
    all.push_back(device);
  } else if (device.peak_gflops != 0) {
    *same = device;
  }
}

void add_record(const KernelRecord& kernel, std::vector<KernelRecord>& all) {
  const auto same = std::ranges::find(all, kernel.name, &KernelRecord::name);
  if (same == all.end()) {
    all.push_back(kernel);
  } else if (same->hash != kernel.hash) {
    throw Error(fmt::format(
        "the runs have two versions of {}, {} and {}; compare them with 'ulpscope diff'",
        kernel.name, same->hash, kernel.hash));
  }
}

}  // namespace

Run merge_runs(std::vector<Run> runs) {
  tell_drivers_apart(runs);
  require_whole_shards(runs);
  require_no_doubles(runs);
  Run merged = std::move(runs.front());
  merged.shard = {};
  for (Run& run : std::span(runs).subspan(1)) {
    for (const DeviceRecord& device : run.devices) add_record(device, merged.devices);
    for (const KernelRecord& kernel : run.kernels) add_record(kernel, merged.kernels);
    if (run.plan != merged.plan) merged.plan.clear();
    merged.command += '\n' + run.command;
    std::ranges::move(run.findings, std::back_inserter(merged.findings));
    std::ranges::move(run.results, std::back_inserter(merged.results));
  }
  return merged;
}

}  // namespace ulpscope
