// Sharing reference results between devices that walk the same list of problems at their own pace.
#pragma once

#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

// Each problem is solved once, and dropped when the last device has passed it. A device that is far
// ahead waits, which keeps memory bounded.
class ProblemCache {
 public:
  ProblemCache(size_t devices, ProblemSource source)
      : positions_(devices), source_(std::move(source)) {}

  // The device needs no problem before this one any more.
  void advance(size_t device, size_t problem);
  std::shared_ptr<const Problem> get(size_t problem, const Recipe& recipe);

 private:
  struct Entry {
    std::shared_future<std::shared_ptr<const Problem>> problem;
    double bytes;
  };

  std::mutex mutex_;
  std::condition_variable advanced_;
  std::vector<size_t> positions_;
  ProblemSource source_;
  std::map<size_t, Entry> entries_;
  double bytes_ = 0;
};

}  // namespace ulpscope
