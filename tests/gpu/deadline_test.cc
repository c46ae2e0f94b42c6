#include "ulpscope/gpu/deadline.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <thread>
#include <vector>

namespace ulpscope {
namespace {

TEST(Deadline, StretchesForThreadsThatWaitForAProcessor) {
  constexpr double kLimit = 0.2;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  std::vector<std::jthread> rivals(12);
  for (std::jthread& rival : rivals) {
    rival = std::jthread([&](const std::stop_token& stop) {
      sched_setaffinity(0, sizeof one, &one);
      while (!stop.stop_requested()) {
      }
    });
  }
  const Stopwatch watch;
  for (Deadline deadline(getpid(), kLimit); !deadline.has_passed();) usleep(1000);
  EXPECT_GT(watch.seconds(), 1.5 * kLimit);
}

}  // namespace
}  // namespace ulpscope
