// Times named jobs with Google Benchmark, and keeps the results for tables of ratios.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ulpscope {

class Timings : public benchmark::BenchmarkReporter {
 public:
  // Registers the benchmark ROW/COLUMN.
  static void add(const std::string& row, const std::string& column, std::function<void()> job);

  // The median wall time of the repetitions, or NaN for a benchmark that did not run.
  [[nodiscard]] double seconds(const std::string& row, const std::string& column) const;

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

 private:
  std::map<std::string, double> seconds_;
};

struct Column {
  std::string title;
  int decimals;
};

struct Row {
  std::string name;
  std::vector<double> values;
};

// In Markdown. A NaN is a dash, and a row whose first value is one is left out.
void print_table(const std::string& title, const std::vector<Column>& columns,
                 const std::vector<Row>& rows);

}  // namespace ulpscope
