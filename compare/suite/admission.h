// Which cases a kernel takes, and what a case means for it.
#pragma once

#include <optional>
#include <string>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/problem/recipe.h"

namespace ulpscope {

Variables variables_of(const Contract& contract, const Case& test);
Recipe recipe_of(const Contract& contract, const Case& test);

// Why the kernel, or this machine, cannot take the case. Empty if they can.
std::string inadmissible(const Contract& contract, const Case& test);

// The same, whatever the machine.
std::string misfit(const Contract& contract, const Case& test);

// The case with other sizes. Its strides keep their gaps, and its stack what still fits.
Case resized(const Contract& contract, Case test, const Sizes& sizes);

// The nearest case that satisfies `requires`, if one is found.
std::optional<Case> nearest_admitted(const Contract& contract, Case test);

}  // namespace ulpscope
