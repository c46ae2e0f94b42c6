// Finding the smallest case that still fails.
#pragma once

#include <functional>

#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {

// Drops scalars, offsets and strides and then reduces each size, asking `fails` at most `budget`
// times.
Case shrink(const Contract& contract, Case failing, int budget,
            const std::function<bool(const Case&)>& fails);

}  // namespace ulpscope
