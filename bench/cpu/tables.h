// Each of these registers the benchmarks of one table, and returns what prints it afterwards.
#pragma once

#include <functional>

#include "ulpscope/bench/cpu/operands.h"
#include "ulpscope/bench/cpu/timings.h"

namespace ulpscope {

using Table = std::function<void(const Timings&)>;

// With the machine's limits. Throws if a peer computes another product.
Table add_float_products(const Arrays& data, pthreadpool_t pool);

Table add_integer_products(const Arrays& data, pthreadpool_t pool);
Table add_expands(const Arrays& data, pthreadpool_t pool);
Table add_small_calls(const Arrays& data, pthreadpool_t pool);

}  // namespace ulpscope
