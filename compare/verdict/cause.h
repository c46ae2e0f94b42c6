// Naming the fault behind wrong values: each known fault predicts values, and one that predicts a
// spread of the wrong ones is the answer.
#pragma once

#include <span>
#include <string>

#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/verdict.h"

namespace ulpscope {

// `subject` ends in its verb, as in "inputs are".
Cause cut_to(std::string_view subject, int bits);

}  // namespace ulpscope
