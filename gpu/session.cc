#include "ulpscope/gpu/session.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>
#include <random>
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/text.h"
#include "ulpscope/gpu/discovery.h"

namespace ulpscope {
namespace {

constexpr double kDefaultBuildSeconds = 300;

// A new worker holds no buffers of earlier jobs, and whatever killed the last may have passed.
template <class Attempt>
Reply with_second_try(const Attempt& attempt) {
  try {
    return attempt();
  } catch (const Shortage&) {
    return attempt();
  }
}

}  // namespace

Session::Session(Device device, Deadlines deadlines)
    : device_(std::move(device)),
      deadlines_(deadlines),
      arena_file_(memfd_create("ulpscope", MFD_CLOEXEC)) {
  if (arena_file_.get() < 0) throw_file_error("create", "shared memory");
}

Session* Session::arbiter() {
  if (!arbiter_ && !device_.checks_accesses()) {
    static const std::optional<Device> kOclgrind = find_oclgrind();
    if (!kOclgrind) return nullptr;
    arbiter_ = std::make_unique<Session>(*kOclgrind, Deadlines{.build = 30, .run = 8});
    // Launches that depend on this are then the same on both.
    arbiter_->device_.compute_units = device_.compute_units;
  }
  return arbiter_.get();
}

Reply Session::call(const Request& request, double deadline) {
  const auto ask = [&](const Request& asked, double seconds) {
    Reply reply = worker_->call(asked, seconds);
    if (!reply.error.empty()) reply.error = printable(trim(reply.error));
    if (reply.is_shortage) throw Shortage("there is not enough memory: " + reply.error);
    return reply;
  };
  try {
    if (!worker_) {
      worker_ = std::make_unique<WorkerProcess>(device_.library, arena_file_.get());
      const Reply opened = ask({Action::open, device_.number}, deadlines_.setup());
      if (opened.code != 0) {
        throw WorkerLost(opened.error + " while opening the device", Action::open, false);
      }
    }
    return ask(request, deadline);
  } catch (const WorkerLost& lost) {
    abandon();
    if (lost.is_shortage) throw Shortage(replace_all(lost.what(), '\n', "; "));
    throw;
  } catch (...) {
    abandon();
    throw;
  }
}

const Build& Session::build(const Program& program) {
  if (const auto found = builds_.find(program); found != builds_.end()) return found->second;
  const Stopwatch watch;
  Request request{Action::build, 0, program};
  // Oclgrind defines this macro without having the extension.
  if (device_.checks_accesses() && !device_.has_extension("cl_khr_fp16")) {
    request.program.options += " -Ucl_khr_fp16";
  }
  const double deadline = deadlines_.build != 0 ? deadlines_.build : kDefaultBuildSeconds;
  Reply reply = with_second_try([&] {
    request.number = builds_.size();
    return call(request, deadline);
  });
  const Build built{reply.error, std::move(reply.signatures), request.number, watch.seconds(),
                    reply.code};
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
  return with_second_try([&] { return execute(Action::run, program, job, work); });
}

Reply Session::time(const Program& program, const Job& job, double work) {
  return with_second_try([&] { return execute(Action::time, program, job, work); });
}

bool Session::is_alive() {
  // A source that no cache holds needs the whole of the driver's compiler, its linker too.
  const Program program{fmt::format("kernel void alive(global uint* flag) {{ *flag = {}u; }}",
                                    std::random_device()())};
  Job job{{}, {{"alive", {{ArgumentKind::memory, 0}}, {1}}}};
  job.add({Type::i32, 4});
  try {
    arena(job);
    return run(program, job, 1).code == 0;
  } catch (const WorkerLost&) {
    return false;
  } catch (const Shortage&) {
    return false;
  }
}

void Session::free_memory() {
  abandon();
  arena_.release();
  if (ftruncate(arena_file_.get(), 0) != 0) throw_file_error("empty", "shared memory");
}

void Session::abandon() {
  worker_.reset();
  builds_.clear();
}

void Session::close() {
  try {
    if (worker_) call({Action::close}, deadlines_.setup());
    abandon();
  } catch (const Shortage&) {
    return;  // Something else has ended it.
  }
}

}  // namespace ulpscope
