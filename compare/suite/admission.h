// Which cases a kernel takes, and what a case means for it.
#pragma once

#include <optional>
#include <string>

#include "ulpscope/compare/suite/case.h"
#include "ulpscope/compare/suite/data.h"
#include "ulpscope/gpu/kernel.h"

namespace ulpscope {

Variables variables_of(const Kernel& kernel, const Case& test);
Recipe recipe_of(const Kernel& kernel, const Case& test);

// Why the kernel, or this machine, cannot take the case. Empty if they can.
std::string inadmissible(const Kernel& kernel, const Case& test);

// The case with other sizes. Its strides keep their gaps.
Case resized(const Kernel& kernel, Case test, const Sizes& sizes);

// The nearest case that satisfies `requires`, if one is found.
std::optional<Case> nearest_admitted(const Kernel& kernel, Case test);

}  // namespace ulpscope
