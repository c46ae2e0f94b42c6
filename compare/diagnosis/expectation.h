// The verdict on one case, as numbers for a standalone program.
#pragma once

#include "ulpscope/base/expectation.h"
#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

// `trial` is the subject's latest. An output that failed it fails this too, and a legal one passes.
Expectation expectation_of(const Subject& subject, const Trial& trial);

}  // namespace ulpscope
