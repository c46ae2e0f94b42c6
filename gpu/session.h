// Work on one device. The worker behind it is replaced whenever it is lost.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "ulpscope/base/error.h"
#include "ulpscope/gpu/process.h"

namespace ulpscope {

// In seconds. Zero means a default, which for a run grows with its size and the device's slowness.
struct Deadlines {
  double build = 0, run = 0;
  // For listing devices, opening one, and tearing down.
  [[nodiscard]] double setup() const { return build != 0 ? build : run != 0 ? run + 5 : 60; }
};

struct Build {
  std::string error;  // With the driver's log. Empty if it built.
  std::map<std::string, Signature> signatures;
  size_t number = 0;
  double seconds = 0;
  int code = 0;
};

// Every call may throw WorkerLost, Shortage or Interrupted. The next call starts a new worker.
class Session {
 public:
  Session(Device device, Deadlines deadlines);

  [[nodiscard]] const Device& device() const { return device_; }

  // A session on Oclgrind, with short deadlines. Null if that is not installed, or is this device.
  Session* arbiter();

  // Builds once for each worker. The reference lasts until the worker is replaced.
  const Build& build(const Program& program);

  // Room for the job's memories. What it holds outlasts the worker.
  std::span<std::byte> arena(const Job& job);

  // Uploads each memory, runs the launches, and downloads each memory. `work`, in multiply-adds,
  // scales the deadline.
  Reply run(const Program& program, const Job& job, double work);

  // Runs the launches repeatedly, on several copies of the memories in turn.
  Reply time(const Program& program, const Job& job, double work);

  // The end and the start of what the driver printed during the last call.
  [[nodiscard]] std::string driver_output() const { return worker_ ? worker_->output() : ""; }
  [[nodiscard]] std::string start_of_driver_output() const {
    return worker_ ? worker_->start_of_output() : "";
  }

  // Whether the device can still build and run a trivial kernel.
  bool is_alive();

  // Ends the worker and empties the arena, so that what a large job took is free for the next.
  void free_memory();

  // Ends the worker: at once, or by releasing everything as a well-behaved program would.
  void abandon();
  void close();

 private:
  Reply call(const Request& request, double deadline);
  Reply execute(Action action, const Program& program, const Job& job, double work);

  Device device_;
  Deadlines deadlines_;
  Descriptor arena_file_;
  Mapping arena_;
  std::unique_ptr<WorkerProcess> worker_;
  std::unique_ptr<Session> arbiter_;
  std::map<Program, Build> builds_;
  double seconds_per_work_ = 0;  // The slowest pace seen in a sizeable job.
};

}  // namespace ulpscope
