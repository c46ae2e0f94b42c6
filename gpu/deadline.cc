#include "ulpscope/gpu/deadline.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace ulpscope {
namespace {

// The seconds that each thread has spent ready to run, with no processor free.
std::map<std::string, double> waits_of(pid_t process) {
  std::map<std::string, double> waits;
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process), gone), end;
       thread != end; thread.increment(gone)) {
    double running = 0, waiting = 0;
    std::ifstream(thread->path() / "schedstat") >> running >> waiting;
    waits[thread->path()] = waiting * 1e-9;
  }
  return waits;
}

}  // namespace

bool Deadline::has_passed() {
  const double elapsed = watch_.seconds();
  // Most calls end long before this, and so read nothing.
  if (!first_waits_ && elapsed > seconds_ / 16) first_waits_ = waits_of(process_);
  if (!first_waits_ || elapsed <= seconds_) return false;
  double waited = 0;
  for (const auto& [thread, seconds] : waits_of(process_)) {
    waited = std::max(waited, seconds - (*first_waits_)[thread]);
  }
  return 2 * (elapsed - waited) > seconds_;
}

}  // namespace ulpscope
