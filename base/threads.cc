#include "ulpscope/base/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace ulpscope {

void share_out(size_t jobs, size_t threads, const std::function<void(size_t, size_t)>& body) {
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t thread) {
    try {
      for (size_t job = next++; job < jobs; job = next++) body(thread, job);
    } catch (...) {
      next = jobs;
      throw;
    }
  };
  std::vector<std::future<void>> running;
  for (size_t thread = 0; thread < std::min(threads, jobs); ++thread) {
    running.push_back(std::async(std::launch::async, work, thread));
  }
  for (std::future<void>& finished : running) finished.get();
}

}  // namespace ulpscope
