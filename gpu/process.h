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
  WorkerLost(const std::string& message, Action during, bool hung, bool starved = false)
      : std::runtime_error(message), action(during), timed_out(hung), is_shortage(starved) {}
  Action action;
  bool timed_out;
  bool is_shortage;  // It ran out of memory, or was killed from outside.
};

// Where `ulpscope-worker` is looked for before PATH. At first it is this program's own folder.
std::filesystem::path& worker_folder();

// The worker sees one driver only, so that a broken driver cannot hide the others. It ends with
// this object, or with this process however that ends.
class WorkerProcess {
 public:
  // An empty `library` leaves the choice to libOpenCL.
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
  // The start of it, as it was printed.
  [[nodiscard]] const std::string& start_of_output() const { return start_; }

 private:
  void read_output();
  int reap();
  std::string describe_loss(Action action, const std::string& cause);

  pid_t pid_ = 0;
  Descriptor socket_, pipe_;
  std::string output_, start_;
};

}  // namespace ulpscope
