#include "ulpscope/bench/cpu/timings.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <ctime>
#include <thread>

namespace ulpscope {
namespace {

// OpenBLAS's threads spin for a while after a call, and would slow the next benchmark.
void wait_until_idle() {
  for (int tries = 0; tries < 100; ++tries) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) return;
  }
}

}  // namespace

void Timings::add(const std::string& row, const std::string& column, std::function<void()> job) {
  const auto body = [job = std::move(job)](benchmark::State& state) {
    while (state.KeepRunning()) job();
  };
  benchmark::RegisterBenchmark((row + "/" + column).c_str(), body)->UseRealTime();
}

double Timings::seconds(const std::string& row, const std::string& column) const {
  const auto found = seconds_.find(row + "/" + column);
  return found == seconds_.end() ? std::nan("") : found->second;
}

bool Timings::ReportContext(const Context& context) {
  PrintBasicContext(&GetErrorStream(), context);
  wait_until_idle();
  return true;
}

void Timings::ReportRuns(const std::vector<Run>& runs) {
  // A median comes after the repetitions that it replaces.
  for (const Run& run : runs) {
    if (run.run_type == Run::RT_Aggregate && run.aggregate_name != "median") continue;
    seconds_[run.run_name.function_name] =
        run.GetAdjustedRealTime() / benchmark::GetTimeUnitMultiplier(run.time_unit);
  }
  wait_until_idle();
}

void print_table(const std::string& title, const std::vector<Column>& columns,
                 const std::vector<Row>& rows) {
  std::string head = fmt::format("\n| {:34} |", title), rule = fmt::format("|{:-<36}|", ""), body;
  for (const Column& column : columns) {
    head += fmt::format(" {} |", column.title);
    rule += std::string(column.title.size() + 1, '-') + ":|";
  }
  for (const Row& row : rows) {
    if (std::isnan(row.values[0])) continue;
    body += fmt::format("| {:34} |", row.name);
    for (size_t i = 0; i < columns.size(); ++i) {
      const double value = row.values[i];
      const auto text =
          std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, columns[i].decimals);
      body += fmt::format(" {:>{}} |", text, columns[i].title.size());
    }
    body += '\n';
  }
  if (!body.empty()) fmt::print("{}\n{}\n{}", head, rule, body);
}

}  // namespace ulpscope
