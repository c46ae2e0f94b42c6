// One subject, one case: the path that every check takes.
#pragma once

#include <functional>
#include <memory>

#include "ulpscope/compare/run/subject.h"
#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {

// Asked only if the case will run.
using ProblemSource = std::function<std::shared_ptr<const Problem>(const Recipe&)>;

// Makes the recipe's data, and solves it.
ProblemSource generated_problems(pthreadpool_t pool);

struct Trial {
  Result result;
  // As far as the case got. The subject's arena still holds the inputs.
  std::shared_ptr<const Problem> problem;
  Tensor got;
};

// Runs the case twice, and judges it. Whatever the subject does becomes the result; an Error means
// a mistake in how it is described.
Trial try_case(Subject& subject, const Case& test, const ProblemSource& source, pthreadpool_t pool);

}  // namespace ulpscope
