#include "ulpscope/compare/report/speed.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ulpscope/compare/case.h"
#include "ulpscope/compare/report/terminal.h"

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
  const Verdict verdict = result.verdict.value_or(Verdict{});
  return fmt::format(
      "    {:<30} {:>8} {:>6} {:>10} {:>8} {:>6} {:>6} {:>10}\n", fitted(result.kernel, 30),
      duration(t.seconds), fmt::format("{:.0f}%", 100 * (t.high - t.low) / t.seconds),
      duration(t.with_transfers), unless_zero(t.gflops, short_number(t.gflops)),
      short_number(t.gbytes), unless_zero(t.peak_share, fmt::format("{:.0f}%", 100 * t.peak_share)),
      result.verdict ? short_number(verdict.scaled_rms) : "-");
}

}  // namespace

std::vector<std::string> crossovers(const Run& run) {
  std::map<std::string_view, double> host_seconds;
  for (const Result& result : run.results) {
    if (!result.timing || run.device(result.device).kind != "host") continue;
    double& best = host_seconds.try_emplace(result.test, result.timing->seconds).first->second;
    best = std::min(best, result.timing->seconds);
  }
  std::vector<std::string> sentences;
  std::vector<Row> series;  // CLBlast does two operations under one name.
  for (const Row& row : rows_of(run.results)) {
    for (const std::string_view op : names_of(Op{})) {
      std::erase_if(series.emplace_back(row).results,
                    [&](const Result* r) { return !r->test.starts_with(op); });
    }
  }
  for (Row& row : series) {
    std::erase_if(row.results,
                  [&](const Result* r) { return !r->timing || !host_seconds.contains(r->test); });
    if (row.results.empty() || run.device(row.device).kind == "host") continue;
    std::ranges::stable_sort(row.results, {},
                             [](const Result* r) { return work(parse_case(r->test).sizes); });
    const auto wins = [&](double Timing::*time) -> std::string {
      auto first = row.results.end();
      while (first != row.results.begin() &&
             *first[-1]->timing.*time < host_seconds[first[-1]->test])
        --first;
      if (first == row.results.end()) return "loses at the largest size";
      if (first == row.results.begin()) return "wins at every size";
      return "wins from " + (*first)->test.substr(0, (*first)->test.find("/data="));
    };
    sentences.push_back(fmt::format("{} on {}, against the host: {}; with transfers, {}",
                                    row.kernel, row.device, wins(&Timing::seconds),
                                    wins(&Timing::with_transfers)));
  }
  return sentences;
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
      fmt::format("{:<34} {:>8} {:>6} {:>10} {:>8} {:>6} {:>6} {:>10}\n", "", "median", "spread",
                  "+transfers", "GFLOP/s", "GB/s", "peak", "RMS err/S");
  for (const std::string_view test : cases) {
    text += fmt::format("{}\n", test);
    for (const auto& [device, rows] : lines[test])
      text += fmt::format("  {}\n{}", fitted(device, 98), rows);
  }
  text += '\n';
  for (const DeviceRecord& device : run.devices) {
    if (device.peak_gflops == 0) continue;
    text += wrapped(
        "", fmt::format("{} peaks at {} GFLOP/s in f32 and {} GB/s", device.name,
                        short_number(device.peak_gflops), short_number(device.peak_gbytes)));
  }
  for (const std::string& sentence : crossovers(run)) text += wrapped("- ", sentence);
  return text + '\n';
}

}  // namespace ulpscope
