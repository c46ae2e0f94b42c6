#include "ulpscope/compare/report/speed.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ulpscope/base/layout.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/report/device_names.h"
#include "ulpscope/compare/verdict/metrics_text.h"

namespace ulpscope {
namespace {

std::string duration(double seconds) {
  return seconds < 1e-3 ? short_number(seconds * 1e6) + " us"
         : seconds < 1  ? short_number(seconds * 1e3) + " ms"
                        : short_number(seconds) + " s";
}

std::string timing_line(const Result& result, const Timing& t) {
  const auto unless_zero = [](double value, const std::string& text) {
    return value == 0 ? "-" : text;
  };
  const Metrics metrics = result.verdict.value_or(Verdict{}).metrics;
  const Lead bits = leads(metrics.ulp, metrics.relative).back();
  return fmt::format(
      "    {:<30} {:>8} {:>6} {:>10} {:>8} {:>6} {:>6} {:>13}\n", fitted(result.kernel, 30),
      duration(t.seconds), fmt::format("{:.0f}%", 100 * (t.high - t.low) / t.seconds),
      duration(t.with_transfers), unless_zero(t.gflops, short_number(t.gflops)),
      short_number(t.gbytes), unless_zero(t.peak_share, fmt::format("{:.0f}%", 100 * t.peak_share)),
      result.verdict ? bits.typical + " / " + bits.rare : "-");
}

// A kernel beside the host's fastest row.
struct Race {
  Case test;
  Timing timing;
  double host_seconds;
};

// `races` are in order of size.
std::string outcome(const std::vector<Race>& races, double Timing::*time) {
  size_t first = races.size();
  while (first > 0 && races[first - 1].timing.*time < races[first - 1].host_seconds) --first;
  if (races.size() == 1) return first == 0 ? "wins" : "loses";
  if (first == races.size()) return "loses at the largest size";
  return first == 0 ? "wins at every size" : "wins from " + shape_text(races[first].test);
}

}  // namespace

std::vector<std::string> crossovers(const Run& run) {
  std::map<std::string_view, double> host_seconds;
  for (const Result& result : run.results) {
    if (!result.timing || run.device(result.device).kind != kHostKind) continue;
    double& best = host_seconds.try_emplace(result.test, result.timing->seconds).first->second;
    best = std::min(best, result.timing->seconds);
  }
  std::vector<std::string> sentences;
  for (const Row& row : rows_of(run.results)) {
    if (run.device(row.device).kind == kHostKind) continue;
    std::map<Op, std::vector<Race>> series;  // CLBlast does two operations under one name.
    for (const Result* result : row.results) {
      const std::optional<Case>& test = result->named;
      if (!test || !result->timing || !host_seconds.contains(result->test)) continue;
      series[test->op].push_back({*test, *result->timing, host_seconds[result->test]});
    }
    for (auto& [op, races] : series) {
      std::ranges::stable_sort(races, {}, [](const Race& race) { return work(race.test.sizes); });
      sentences.push_back(fmt::format("{} on {}, against the host: {}; with transfers, {}",
                                      row.kernel, short_name(run, row.device),
                                      outcome(races, &Timing::seconds),
                                      outcome(races, &Timing::with_transfers)));
    }
  }
  return sentences;
}

std::vector<std::vector<const Result*>> fields_of(const Run& run) {
  std::map<std::string_view, std::vector<const Result*>> by_case, by_op;
  for (const Result& result : run.results) {
    if (result.timing && result.named) by_case[result.test].push_back(&result);
  }
  const auto merit = [](const std::vector<const Result*>& field) {
    return std::pair(field.size(), field.empty() ? 0 : work(field[0]->named->sizes));
  };
  for (const auto& [test, field] : by_case) {
    std::vector<const Result*>& best = by_op[name(field[0]->named->op)];
    if (merit(field) > merit(best)) best = field;
  }
  std::vector<std::vector<const Result*>> fields;
  for (auto& [op, field] : by_op) {
    std::ranges::stable_sort(field, {}, [](const Result* r) { return r->timing->seconds; });
    fields.push_back(std::move(field));
  }
  return fields;
}

std::string timings_text(const Run& run) {
  std::vector<std::string_view> cases;
  std::map<std::string_view, std::map<std::string_view, std::string>> lines;  // By case and device.
  for (const Result& result : run.results) {
    if (!result.timing) continue;
    if (!lines.contains(result.test)) cases.push_back(result.test);
    lines[result.test][result.device] += timing_line(result, *result.timing);
  }
  if (cases.empty()) return "";
  std::string text =
      fmt::format("{:<34} {:>8} {:>6} {:>10} {:>8} {:>6} {:>6} {:>13}\n", "", "median", "spread",
                  "+transfers", "GFLOP/s", "GB/s", "peak", kLeadNames.back());
  for (const std::string_view test : cases) {
    text += fmt::format("{}\n", test);
    for (const auto& [device, rows] : lines[test]) {
      text += fmt::format("  {}\n{}", fitted(full_name(run, device), 98), rows);
    }
  }
  std::string notes;
  for (const DeviceRecord& device : run.devices) {
    if (device.peak_gflops == 0) continue;
    notes += wrapped(
        "", fmt::format("{} peaks at {} GFLOP/s in f32 and {} GB/s", full_name(run, device.name),
                        short_number(device.peak_gflops), short_number(device.peak_gbytes)));
  }
  for (const std::string& sentence : crossovers(run)) notes += wrapped("- ", sentence);
  return text + '\n' + (notes.empty() ? notes : notes + '\n');
}

}  // namespace ulpscope
