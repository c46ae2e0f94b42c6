#include "ulpscope/compare/run/result.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/verdict/verdict_text.h"

namespace ulpscope {

Names names_of(Status) {
  static constexpr std::string_view kNames[] = {
      "pass", "fail", "skip", "crash", "timeout", "build_error", "not_run", "inconclusive"};
  return kNames;
}

const char* version() { return ULPSCOPE_VERSION; }

Result result_for(const Case& test, std::string kernel, std::string device, Status status,
                  std::string reason) {
  return {
      to_string(test), std::move(kernel), std::move(device), status, std::move(reason), {}, test};
}

std::string describe(const Result& result) {
  return fmt::format("{} {} on {}", result.kernel, result.test, result.device);
}

void conclude(Result& result, Status status, std::string reason) {
  result.status = status;
  result.reason = std::move(reason);
}

void conclude(Result& result, Verdict verdict) {
  conclude(result,
           verdict.passed()   ? Status::pass
           : verdict.failed() ? Status::fail
                              : Status::inconclusive,
           explanation(verdict));
  result.verdict = std::move(verdict);
}

std::string whole_reason(const Result& result) {
  if (result.evidence.empty()) return result.reason;
  const bool has_log = result.reason.find('\n') != std::string::npos;
  return result.reason + (has_log ? "\n\n" : "; ") + result.evidence;
}

std::string describe(const Finding& finding) {
  return finding.found + (finding.reported.empty() ? "" : " (" + finding.reported + ')');
}

DeviceRecord Run::device(std::string_view name) const {
  const auto found = std::ranges::find(devices, name, &DeviceRecord::name);
  return found == devices.end() ? DeviceRecord{} : *found;
}

KernelRecord Run::kernel(std::string_view name) const {
  const auto found = std::ranges::find(kernels, name, &KernelRecord::name);
  return found == kernels.end() ? KernelRecord{} : *found;
}

Run new_run(std::string_view command) {
  return {version(), printable(command), fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))};
}

void Tally::add(const Result& result) {
  ++counts[static_cast<size_t>(result.status)];
  known += size_t{result.known};
  if (!result.verdict || result.verdict->metrics.count == 0) return;
  const Verdict& verdict = *result.verdict;
  ++measured;
  unjudged += size_t{verdict.unjudged != 0};
  if (verdict.passed()) excused += verdict.excused;
  max_ulp = std::max(max_ulp, verdict.metrics.ulp.max);
  max_relative = std::max(max_relative, verdict.metrics.relative.max);
  bound_used = std::max(bound_used, verdict.bound_used);
}

size_t Tally::failures() const {
  return count(Status::fail) + count(Status::crash) + count(Status::timeout) +
         count(Status::build_error);
}

std::string_view Tally::verdict() const {
  const size_t bad = failures() + count(Status::not_run);
  if (bad > known) return failures() != 0 ? "FAIL" : "not run";
  if (bad != 0) return "known";
  return count(Status::pass) != 0 ? "pass" : count(Status::inconclusive) != 0 ? "no pass" : "skip";
}

Tally tally(const std::vector<Result>& results) {
  Tally total;
  for (const Result& result : results) total.add(result);
  return total;
}

std::vector<Row> rows_of(const std::vector<Result>& results) {
  std::map<std::string_view, size_t> devices, kernels;
  std::map<std::pair<size_t, size_t>, Row> found;
  for (const Result& result : results) {
    Row& row = found[{devices.try_emplace(result.device, devices.size()).first->second,
                      kernels.try_emplace(result.kernel, kernels.size()).first->second}];
    if (row.results.empty()) row = {result.kernel, result.device};
    row.tally.add(result);
    row.results.push_back(&result);
  }
  std::vector<Row> rows;
  rows.reserve(found.size());
  for (auto& entry : found) rows.push_back(std::move(entry.second));
  return rows;
}

int exit_code(const Run& run) {
  const Tally total = tally(run.results);
  if (total.count(Status::pass) + total.failures() + run.findings.size() == 0) return 2;
  const bool contradicted = std::ranges::any_of(run.findings, &Finding::contradicts);
  return total.failures() + total.count(Status::not_run) > total.known || contradicted ? 1 : 0;
}

}  // namespace ulpscope
