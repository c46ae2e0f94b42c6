#include "ulpscope/compare/report/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/report/form_rows.h"

namespace ulpscope {
namespace {

// The new run's name for each old device.
using Pairs = std::map<std::string, std::string>;
using Key = std::tuple<std::string_view, std::string_view, std::string_view>;

bool ran(const Result& result) {
  return result.status == Status::pass || is_failure(result.status);
}

std::set<std::string> devices_of(const Run& run) {
  std::set<std::string> names;
  for (const Result& result : run.results) {
    if (result.kernel != kDriverSubject) names.insert(result.device);
  }
  for (const Finding& finding : run.findings) names.insert(finding.device);
  return names;
}

Pairs pair_devices(const Run& older, const Run& newer) {
  std::set<std::string> old_names = devices_of(older), unpaired;
  Pairs pairs;
  for (const std::string& device : devices_of(newer)) {
    if (old_names.erase(device) != 0) {
      pairs[device] = device;
    } else {
      unpaired.insert(device);
    }
  }
  if (unpaired.size() == 1 && old_names.size() == 1) pairs[*old_names.begin()] = *unpaired.begin();
  return pairs;
}

std::string_view new_name(const Pairs& pairs, const std::string& old_device) {
  const auto found = pairs.find(old_device);
  return found == pairs.end() ? old_device : found->second;
}

std::vector<std::string> notes_on(const Run& older, const Run& newer, const Pairs& pairs) {
  std::vector<std::string> notes;
  for (const auto& [before, now] : pairs) {
    notes.push_back("old: " + full_name(older, before));
    notes.push_back("new: " + full_name(newer, now));
  }
  for (const KernelRecord& kernel : newer.kernels) {
    const std::string old_hash = older.kernel(kernel.name).hash;
    if (!old_hash.empty() && old_hash != kernel.hash) {
      notes.push_back(fmt::format("the kernel {} has changed", kernel.name));
    }
  }
  return notes;
}

// `before` is null unless the case ran in the old run.
std::optional<ChangeKind> kind_of(const Result* before, const Result& now) {
  if (before == nullptr) {
    if (!ran(now)) return std::nullopt;
    // A driver has a result only when it is lost, so a new one is a regression.
    return now.kernel == kDriverSubject ? ChangeKind::regression : ChangeKind::added;
  }
  if (before->status != Status::pass) {
    if (is_failure(now.status)) return std::nullopt;
    return ran(now) ? ChangeKind::fix : ChangeKind::lost;
  }
  if (now.status == Status::pass) return std::nullopt;
  return ran(now) ? ChangeKind::regression : ChangeKind::untested;
}

// Gathers the drift of a row's cases that passed in both runs.
struct DriftMeter {
  void add(const Result& before, const Result& now) {
    if (before.status != Status::pass || now.status != Status::pass) return;
    if (!before.verdict || !now.verdict) return;
    ++drift.compared;
    drift.changed_bits += size_t{before.output_hash != now.output_hash};
    const double log_ratio = std::log(now.verdict->scaled_rms / before.verdict->scaled_rms);
    if (!std::isfinite(log_ratio)) return;
    log_sum += log_ratio;
    drift.error_ratio = std::exp(log_sum / ++inexact);
    if (std::abs(log_ratio) > std::abs(std::log(drift.worst_ratio))) {
      drift.worst_ratio = std::exp(log_ratio);
      drift.worst_case = now.test;
    }
  }

  Drift drift;
  double log_sum = 0, inexact = 0;
};

void record(const Result* before, Result now, Difference& difference) {
  const std::optional<ChangeKind> kind = kind_of(before, now);
  if (kind) {
    difference.changes.push_back(
        {*kind, now.kernel, now.test, now.device,
         before != nullptr ? std::string(name(before->status)) : "", std::string(name(now.status)),
         std::string(first_line(now.reason)),
         now.reduced.empty() && before != nullptr ? before->reduced : now.reduced});
  }
  if (kind == ChangeKind::untested) {
    conclude(now, Status::not_run, "it passed in the old run, and now: " + now.reason);
  }
  now.known = kind != ChangeKind::regression && kind != ChangeKind::untested &&
              (is_failure(now.status) || now.status == Status::not_run);
  difference.judged.results.push_back(std::move(now));
}

void diff_results(const Run& older, const Run& newer, const Pairs& pairs, Difference& difference) {
  std::map<Key, const Result*> waiting;
  for (const Result& result : older.results) {
    if (ran(result)) {
      waiting[{new_name(pairs, result.device), result.kernel, result.test}] = &result;
    }
  }
  std::set<std::pair<std::string_view, std::string_view>> rows;
  for (const Row& row : shown_rows(newer.results)) {
    DriftMeter meter{{row.kernel, row.device}};
    for (const Result* now : row.results) {
      rows.emplace(now->device, now->kernel);
      const auto found = waiting.extract({now->device, now->kernel, now->test});
      record(found.empty() ? nullptr : found.mapped(), *now, difference);
      if (found.empty()) continue;
      ++difference.compared;
      meter.add(*found.mapped(), *now);
    }
    if (meter.drift.compared != 0) difference.drifts.push_back(meter.drift);
  }
  std::set<std::string_view> kernels;
  for (const KernelRecord& kernel : newer.kernels) kernels.insert(kernel.name);
  for (const auto& [key, before] : waiting) {
    const std::string device(std::get<0>(key));
    const bool has_device = pairs.contains(before->device);
    const bool has_kernel = kernels.contains(before->kernel);
    // A variant for one device is left out on another, where a variant of its own stands in.
    if (has_kernel && device != before->device && !rows.contains({device, before->kernel})) {
      difference.changes.push_back({ChangeKind::lost, before->kernel, before->test, device,
                                    std::string(name(before->status))});
      continue;
    }
    record(before,
           {before->test, before->kernel, device, Status::not_run,
            fmt::format("the new run does not have this {}", !has_device   ? "device"
                                                             : !has_kernel ? "kernel"
                                                                           : "case")},
           difference);
  }
}

void diff_findings(const Run& older, const Run& newer, const Pairs& pairs, Difference& difference) {
  std::map<Key, const Finding*> waiting;
  for (const Finding& f : older.findings) {
    waiting[{new_name(pairs, f.device), f.subject, f.property}] = &f;
  }
  for (const Finding& now : newer.findings) {
    const auto found = waiting.extract({now.device, now.subject, now.property});
    const Finding* const before = found.empty() ? nullptr : found.mapped();
    const ChangeKind kind = before == nullptr                        ? ChangeKind::added
                            : before->contradicts == now.contradicts ? ChangeKind::finding
                            : now.contradicts                        ? ChangeKind::regression
                                                                     : ChangeKind::fix;
    difference.compared += size_t{before != nullptr};
    difference.judged.findings.emplace_back(now).contradicts = kind == ChangeKind::regression;
    if (kind == ChangeKind::finding && describe(*before) == describe(now)) continue;
    difference.changes.push_back({kind, now.subject, now.property, now.device,
                                  before != nullptr ? describe(*before) : "", describe(now),
                                  now.contradicts ? "it contradicts what is reported" : ""});
  }
  for (const auto& [key, before] : waiting) {
    difference.changes.push_back(
        {ChangeKind::lost, before->subject, before->property, before->device, describe(*before)});
  }
}

}  // namespace

Names names_of(ChangeKind) {
  static constexpr std::string_view kNames[] = {"regression", "untested", "fix",
                                                "finding",    "lost",     "added"};
  return kNames;
}

size_t Difference::count(ChangeKind kind) const {
  return std::ranges::count(changes, kind, &Change::kind);
}

Difference diff_runs(const Run& older, const Run& newer) {
  const Pairs pairs = pair_devices(older, newer);
  Difference difference{.notes = notes_on(older, newer, pairs), .judged = newer};
  difference.judged.results.clear();
  difference.judged.findings.clear();
  diff_results(older, newer, pairs, difference);
  diff_findings(older, newer, pairs, difference);
  return difference;
}

}  // namespace ulpscope
