#pragma once

#include <string>

#include "ulpscope/base/stopwatch.h"

namespace ulpscope {

// Whether standard error is one.
bool on_terminal();

// On standard error: one line that is rewritten on a terminal, and otherwise a line now and then.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(const std::string& text);
  // On a terminal, with a bar.
  void show_cases(size_t done, size_t total, size_t failed);
  void clear();

 private:
  Stopwatch watch_;
  double shown_at_ = 0;
};

}  // namespace ulpscope
