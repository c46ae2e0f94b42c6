// A stray read, a race or a misaligned load may do no harm on the device at hand. So a few tiny
// cases of a user's kernel also run on its arbiter, which checks each access.
#pragma once

#include <span>
#include <vector>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

// Whether an arbiter can run the case in a few seconds.
bool suits_arbiter(const Case& test);

// Marks a few tiny cases that between them combine the most kinds of size, offset and stride.
std::vector<bool> choose_audited(const Contract& contract, std::span<const Case> cases);

// Turns a pass into a failure if the subject's arbiter reports a fault in the case. Whatever else
// the arbiter does may be its own fault, and changes nothing.
void audit(const Subject& subject, const ProblemSource& problems, pthreadpool_t pool,
           Result& result);

}  // namespace ulpscope
