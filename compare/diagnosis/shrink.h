// Finding the smallest case that still fails.
#pragma once

#include <functional>

#include "ulpscope/compare/suite/admission.h"

namespace ulpscope {

// Drops scalars, offsets and strides and then reduces each size. After `seconds` it asks `fails` no
// more, and returns the smallest so far.
Case shrink(const Contract& contract, Case failing, double seconds,
            const std::function<bool(const Case&)>& fails);

}  // namespace ulpscope
