// What arithmetic a matrix kernel really does, found with crafted dot products.
#pragma once

#include <vector>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

// Probes a floating-point product at the admitted shape nearest to `sizes`: a kernel may have other
// code for other shapes. Returns the result of a case that could not run, or else nothing.
std::optional<Result> probe_kernel(Subject& subject, const Sizes& sizes, pthreadpool_t pool,
                                   std::vector<Finding>& findings);

}  // namespace ulpscope
