#include "ulpscope/compare/run/problem_cache.h"

#include <algorithm>

namespace ulpscope {

void ProblemCache::advance(size_t device, size_t problem) {
  const std::lock_guard lock(mutex_);
  positions_[device] = problem;
  while (!entries_.empty() && entries_.begin()->first < std::ranges::min(positions_)) {
    bytes_ -= entries_.begin()->second.bytes;
    entries_.erase(entries_.begin());
  }
  advanced_.notify_all();
}

std::shared_ptr<const Problem> ProblemCache::get(size_t problem, const Recipe& recipe) {
  constexpr double kBudget = 128 << 20, kOverhead = 16 << 10;
  const double bytes = problem_bytes(recipe) + kOverhead;
  std::unique_lock lock(mutex_);
  advanced_.wait(lock, [&] {
    return entries_.contains(problem) || bytes_ + bytes <= kBudget ||
           problem == std::ranges::min(positions_);
  });
  if (!entries_.contains(problem)) {
    entries_[problem] = {std::async(std::launch::deferred, source_, recipe), bytes};
    bytes_ += bytes;
  }
  const auto future = entries_[problem].problem;
  lock.unlock();
  return future.get();
}

}  // namespace ulpscope
