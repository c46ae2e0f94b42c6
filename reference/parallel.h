// Threads. Every function that takes a pool runs on the calling thread when the pool is null.
#pragma once

#include <pthreadpool.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace ulpscope {

using ThreadPool = std::shared_ptr<pthreadpool>;

// Zero threads means one for each core that this process may use. A process has one pool of each
// size, which lasts until it ends, so `make_thread_pool().get()` stays valid.
ThreadPool make_thread_pool(size_t threads = 0);

// The threads that `parallel_for` would use: one for a null pool, and one inside another's body.
size_t thread_count(pthreadpool_t pool);

// Calls body(begin, end) once for each piece of [0, count); a piece starts at a multiple of `grain`
// and is at most that long, whatever the pool. A single piece runs on the calling thread. Workers
// sleep afterwards, so that they do not disturb a CPU device. `body` runs with standard
// floats, and the first exception that it throws is passed on.
void parallel_for(pthreadpool_t pool, size_t count, size_t grain,
                  const std::function<void(size_t, size_t)>& body);

// Calls body(job, turn) for every turn of every job. A job's turns come in order and never overlap,
// but any thread may take the next one, so that slow threads hold no job back.
void parallel_turns(pthreadpool_t pool, size_t jobs, size_t turns,
                    const std::function<void(size_t, size_t)>& body);

}  // namespace ulpscope
