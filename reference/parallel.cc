#include "ulpscope/reference/parallel.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <queue>
#include <vector>

#include <exception>
#include "ulpscope/base/error.h"
#include "ulpscope/base/float_mode.h"

namespace ulpscope {
namespace {

// A pool runs one job at a time, so a body that waited for a job of its own would never return.
thread_local bool inside_job = false;

struct Job {
  const std::function<void(size_t, size_t)>& body;
  std::once_flag failed;
  std::exception_ptr failure;
};

void run_piece(void* context, size_t begin, size_t length) {
  Job& job = *static_cast<Job*>(context);
  const StandardFloats standard;
  inside_job = true;
  try {
    job.body(begin, begin + length);
  } catch (...) {
    std::call_once(job.failed, [&] { job.failure = std::current_exception(); });
  }
  inside_job = false;
}

// Zero if unknown, which pthreadpool takes to mean every core.
size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0;
}

}  // namespace

ThreadPool make_thread_pool(size_t threads) {
  if (threads == 0) threads = usable_cores();
  static std::mutex mutex;
  // A forked child has none of its parent's threads, so it can neither use nor destroy their pools.
  static auto& pools = *new std::map<std::pair<pid_t, size_t>, ThreadPool>;
  const std::lock_guard lock(mutex);
  ThreadPool& pool = pools[{getpid(), threads}];
  if (!pool) pool.reset(pthreadpool_create(threads), &pthreadpool_destroy);
  if (!pool) throw Error(fmt::format("cannot start {} threads", threads));
  return pool;
}

size_t thread_count(pthreadpool_t pool) {
  return inside_job ? 1 : pthreadpool_get_threads_count(pool);
}

void parallel_for(pthreadpool_t pool, size_t count, size_t grain,
                  const std::function<void(size_t, size_t)>& body) {
  grain = std::max<size_t>(grain, 1);
  if (count <= grain || thread_count(pool) == 1) {
    const StandardFloats standard;
    for (size_t begin = 0; begin < count; begin += grain) {
      body(begin, begin + std::min(grain, count - begin));
    }
    return;
  }
  Job job{body};
  pthreadpool_parallelize_1d_tile_1d(pool, run_piece, &job, count, grain,
                                     PTHREADPOOL_FLAG_YIELD_WORKERS);
  if (job.failure) std::rethrow_exception(job.failure);
}

void parallel_turns(pthreadpool_t pool, size_t jobs, size_t turns,
                    const std::function<void(size_t, size_t)>& body) {
  if (turns <= 1 || jobs == 1 || thread_count(pool) == 1) {
    return parallel_for(pool, jobs, 1, [&body, turns](size_t job, size_t) {
      for (size_t turn = 0; turn < turns; ++turn) body(job, turn);
    });
  }
  // Holds turn * jobs + job for each job that waits, the furthest behind on top.
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> waiting;
  for (size_t job = 0; job < jobs; ++job) waiting.push(job);
  const size_t end = turns * jobs;
  std::mutex mutex;
  // A thread goes on with its own job only if no other waits.
  const auto exchange = [&](size_t own) {
    const std::lock_guard lock(mutex);
    if (waiting.empty()) return own;
    const size_t other = waiting.top();
    waiting.pop();
    if (own < end) waiting.push(own);
    return other;
  };
  parallel_for(pool, thread_count(pool), 1, [&](size_t, size_t) {
    for (size_t next = exchange(end); next < end; next = exchange(next + jobs)) {
      body(next % jobs, next / jobs);
    }
  });
}

}  // namespace ulpscope
