// Timing a function of arrays beside the CPU.
#pragma once

#include "ulpscope/compare/array_function.h"

namespace ulpscope {

// Verifies each case, and times it if it passes. With no cases, it takes the operation's own few.
Run bench_arrays(ArrayFunction& function, const ArrayCheckOptions& options);

}  // namespace ulpscope
