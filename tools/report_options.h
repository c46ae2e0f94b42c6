// The options that write reports and apply a baseline.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/report/baseline.h"
#include "ulpscope/tools/command.h"

namespace ulpscope {

class ReportOptions {
 public:
  std::vector<Option> report_options();
  std::vector<Option> baseline_options();

  // Before any work: reads the baseline, and refuses a path that cannot or must not be written.
  void prepare();

  // The JSON report's path, and the path of a journal beside the first report. Empty if none.
  [[nodiscard]] const std::string& json() const { return json_; }
  [[nodiscard]] std::string journal() const;

  // Marks known failures, and describes what the baseline does not explain.
  std::string apply_baseline(Run& run) const;

  // Writes every report that can be written, then `text`, and only then throws for any that could
  // not.
  void publish(const Run& run, const std::string& text) const;

 private:
  struct Output {
    const std::string& path;
    std::string (*render)(const Run&);
  };
  [[nodiscard]] std::vector<Output> outputs() const;

  std::string json_, junit_, csv_, html_, markdown_, new_baseline_, baseline_path_;
  Baseline baseline_;
};

}  // namespace ulpscope
