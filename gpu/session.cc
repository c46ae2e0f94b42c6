#include "ulpscope/gpu/session.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

constexpr double kDefaultBuildSeconds = 300;

}  // namespace

Session::Session(Device device, Deadlines deadlines)
    : device_(std::move(device)),
      deadlines_(deadlines),
      arena_file_(memfd_create("ulpscope", MFD_CLOEXEC)) {
  if (arena_file_.get() < 0) throw_file_error("create", "shared memory");
}

Reply Session::call(const Request& request, double deadline) {
  try {
    if (!worker_) {
      worker_ = std::make_unique<WorkerProcess>(device_.library, arena_file_.get());
      const Reply opened = worker_->call({Action::open, device_.number}, deadlines_.setup());
      if (opened.code != 0) {
        throw WorkerLost(printable(opened.error) + " while opening the device", Action::open,
                         false);
      }
    }
    Reply reply = worker_->call(request, deadline);
    if (!reply.error.empty()) reply.error = printable(trim(reply.error));
    return reply;
  } catch (...) {
    abandon();
    throw;
  }
}

const Build& Session::build(const Program& program) {
  if (const auto found = builds_.find(program); found != builds_.end()) return found->second;
  const Stopwatch watch;
  Request request{Action::build, builds_.size(), program};
  // Oclgrind defines this macro without having the extension.
  if (device_.checks_accesses() && !device_.has_extension("cl_khr_fp16")) {
    request.program.options += " -Ucl_khr_fp16";
  }
  Reply reply = call(request, deadlines_.build != 0 ? deadlines_.build : kDefaultBuildSeconds);
  const Build built{reply.error, std::move(reply.signatures), builds_.size(), watch.seconds()};
  return builds_.emplace(program, built).first->second;
}

std::span<std::byte> Session::arena(const Job& job) {
  return arena_.reserve(arena_file_.get(), job.arena_bytes());
}

Reply Session::execute(Action action, const Program& program, const Job& job, double work) {
  const Build& built = build(program);
  if (!built.error.empty()) return {-1, built.error};
  // Drivers may compile at a launch, so the time that the build took counts; CLBlast does all its
  // compiling then. Beyond that, allow 20 million multiply-adds a second, or a tenth of the slowest
  // pace seen on this device.
  work += double(job.arena_bytes());
  const double compiling = program.source.empty() ? kDefaultBuildSeconds : 10 * built.seconds;
  const double once = deadlines_.run != 0
                          ? deadlines_.run
                          : 20 + compiling + work * std::max(5e-8, 10 * seconds_per_work_);
  const Stopwatch watch;
  Reply reply = call({action, built.number, {}, job}, action == Action::time ? 10 * once : once);
  if (action == Action::run && work > 1e7 * double(!device_.checks_accesses())) {
    seconds_per_work_ = std::max(seconds_per_work_, watch.seconds() / work);
  }
  return reply;
}

Reply Session::run(const Program& program, const Job& job, double work) {
  return execute(Action::run, program, job, work);
}

Reply Session::time(const Program& program, const Job& job, double work) {
  return execute(Action::time, program, job, work);
}

bool Session::is_alive() {
  Job job{{}, {{"alive", {{ArgumentKind::memory, 0}}, {1}}}};
  job.add({Type::i32, 4});
  arena(job);
  try {
    return run({"kernel void alive(global int* flag) { *flag = 1; }"}, job, 1).code == 0;
  } catch (const WorkerLost&) {
    return false;
  }
}

void Session::abandon() {
  worker_.reset();
  builds_.clear();
}

void Session::close() {
  if (worker_) call({Action::close}, deadlines_.setup());
  abandon();
}

}  // namespace ulpscope
