// A time limit for a process, which a busy machine does not make harsher.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "ulpscope/base/stopwatch.h"

namespace ulpscope {

class Deadline {
 public:
  Deadline(pid_t process, double seconds) : process_(process), seconds_(seconds) {}

  // By the clock, while the process gets at least half of the processor time that it asks for.
  // Below that, the limit stretches in proportion. Ask often, since it starts to look only when
  // asked.
  bool has_passed();

 private:
  pid_t process_;
  double seconds_;
  Stopwatch watch_;
  std::optional<std::map<std::string, double>> first_waits_;  // Of each thread.
};

}  // namespace ulpscope
