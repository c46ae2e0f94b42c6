// Threads for long jobs that mostly wait for another process, and may throw.
#pragma once

#include <cstddef>
#include <functional>

namespace ulpscope {

// Calls body(thread, job) for each job, in order, on whichever of `threads` threads is free. After
// an exception no further job starts, and it is thrown again when all have ended.
void share_out(size_t jobs, size_t threads, const std::function<void(size_t, size_t)>& body);

}  // namespace ulpscope
