// Checking kernels on the user's own operands, such as a model's weights.
#pragma once

#include <string>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

// Whether a tensor is quantised in just this way, or else in none.
bool has_form(const Tensor& tensor, const Quantisation* form);

// `base` with the sizes that the given operands fix, and data=given. Throws an Error if they
// disagree.
Case case_for(const Operands& given, Case base);

// For data=given: the given operands, rounded to each kernel's types, and normal data for the rest.
ProblemSource given_problems(Operands given, pthreadpool_t pool);

// Changes with the operands' contents.
std::string fingerprint(const Operands& given);

}  // namespace ulpscope
