#include "ulpscope/compare/report/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

bool ran(const Result& result) {
  return result.status == Status::pass || is_failure(result.status);
}

std::set<std::string> devices_of(const Run& run) {
  std::set<std::string> names;
  for (const Result& result : run.results) {
    if (result.kernel != kDriverSubject) names.insert(result.device);
  }
  return names;
}

// For each new device that has one, the old device to compare it with.
std::map<std::string, std::string> pair_devices(const Run& older, const Run& newer) {
  std::set<std::string> old_names = devices_of(older), unpaired;
  std::map<std::string, std::string> pairs;
  for (const std::string& device : devices_of(newer)) {
    if (old_names.erase(device) != 0) {
      pairs[device] = device;
    } else {
      unpaired.insert(device);
    }
  }
  if (unpaired.size() == 1 && old_names.size() == 1) pairs[*unpaired.begin()] = *old_names.begin();
  return pairs;
}

std::string describe(const Result& result, std::string_view change) {
  return fmt::format("{}: {}", describe(result), change);
}

}  // namespace

Difference diff_runs(const Run& older, const Run& newer) {
  Difference difference;
  const std::map<std::string, std::string> pairs = pair_devices(older, newer);
  for (const auto& [now, before] : pairs) {
    difference.notes.push_back(
        fmt::format("old: {}, driver {}", before, older.device(before).driver_version));
    difference.notes.push_back(
        fmt::format("new: {}, driver {}", now, newer.device(now).driver_version));
  }
  for (const KernelRecord& kernel : newer.kernels) {
    const std::string old_hash = older.kernel(kernel.name).hash;
    if (!old_hash.empty() && old_hash != kernel.hash) {
      difference.notes.push_back(fmt::format("the kernel {} has changed", kernel.name));
    }
  }
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Result*> waiting;
  for (const Result& result : older.results) {
    if (ran(result)) waiting[{result.device, result.kernel, result.test}] = &result;
  }
  for (const Row& row : rows_of(newer.results)) {
    const std::string& old_device = pairs.contains(row.device) ? pairs.at(row.device) : row.device;
    Drift drift{row.kernel, row.device};
    double log_sum = 0, inexact = 0;
    for (const Result* now : row.results) {
      if (!ran(*now)) continue;
      const auto found = waiting.extract({old_device, now->kernel, now->test});
      const std::string_view reason = first_line(now->reason);
      if (found.empty()) {
        // A driver has a result only when it is lost, so a new one is a regression.
        (now->kernel == kDriverSubject ? difference.regressions : difference.added)
            .push_back(describe(*now, name(now->status)));
        continue;
      }
      const Result& before = *found.mapped();
      ++difference.compared;
      if (before.status == Status::pass && now->status != Status::pass) {
        difference.regressions.push_back(
            describe(*now, fmt::format("pass -> {}: {}", name(now->status), reason)));
      } else if (before.status != Status::pass && now->status == Status::pass) {
        difference.fixes.push_back(describe(*now, fmt::format("{} -> pass", name(before.status))));
      } else if (now->status == Status::pass && before.verdict && now->verdict) {
        ++drift.compared;
        drift.changed_bits += size_t{before.output_hash != now->output_hash};
        const double log_ratio = std::log(now->verdict->scaled_rms / before.verdict->scaled_rms);
        if (!std::isfinite(log_ratio)) continue;
        log_sum += log_ratio;
        drift.error_ratio = std::exp(log_sum / ++inexact);
        if (std::abs(log_ratio) > std::abs(std::log(drift.worst_ratio))) {
          drift.worst_ratio = std::exp(log_ratio);
          drift.worst_case = now->test;
        }
      }
    }
    if (drift.compared != 0) difference.drifts.push_back(drift);
  }
  for (const auto& [key, before] : waiting) {
    difference.lost.push_back(describe(*before, fmt::format("was {}", name(before->status))));
  }
  return difference;
}

}  // namespace ulpscope
