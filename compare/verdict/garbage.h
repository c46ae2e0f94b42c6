// Whether a result that no layer faults has been told from garbage.
#pragma once

#include "ulpscope/compare/verdict/scan.h"

namespace ulpscope {

// `bound` is null unless the problem rounds.
Doubt find_doubt(const Problem& problem, const Bound* bound, const Tensor& got, const Scan& scan,
                 pthreadpool_t pool);

}  // namespace ulpscope
