// One worker process, from the outside.
#pragma once

#include <sys/types.h>

#include <optional>
#include <stdexcept>
#include <string>

#include "ulpscope/base/file.h"
#include "ulpscope/gpu/protocol.h"

namespace ulpscope {

// A worker crashed, or passed its deadline and was killed. The message gives the phase, the cause
// and the end of what the driver printed.
class WorkerLost : public std::runtime_error {
 public:
  WorkerLost(const std::string& message, Action during, bool hung)
      : std::runtime_error(message), action(during), timed_out(hung) {}
  Action action;
  bool timed_out;
};

// The worker sees one driver only, so that a broken driver cannot hide the others. It ends with
// this object, or with this process however that ends.
class WorkerProcess {
 public:
  // `arena` is the descriptor of the shared memory, if there will be jobs.
  explicit WorkerProcess(const std::string& library, int arena = -1);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // Throws WorkerLost or Interrupted, after which the worker is of no further use. `close` has no
  // reply: the worker must exit cleanly.
  Reply call(const Request& request, double deadline_seconds);

  // The end of what the driver printed during the last call.
  [[nodiscard]] std::string output() const;

 private:
  void read_output();
  int reap();
  [[noreturn]] void lose(Action action, const std::string& cause, bool timed_out);

  pid_t pid_ = 0;
  Descriptor socket_, pipe_;
  std::string output_;
};

}  // namespace ulpscope
