#pragma once

#include <string>

#include "ulpscope/base/stopwatch.h"

namespace ulpscope {

// On standard error: one line that is rewritten on a terminal, and otherwise a line now and then.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(const std::string& text);
  void clear();

 private:
  Stopwatch watch_;
  double shown_at_ = 0;
};

}  // namespace ulpscope
