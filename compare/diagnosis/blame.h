// Kernel or driver? Running a failure again in other ways may tell. Evidence names a suspect only
// where it shows one.
#pragma once

#include <span>
#include <string>

#include "ulpscope/compare/diagnosis/evidence.h"

namespace ulpscope {

// Runs the case with its operands close together, on the arbiter, without optimisation, and on the
// other devices. `repeats` says whether it fails each time.
std::string gather_evidence(Subject& subject, const Case& test, bool repeats,
                            std::span<Subject* const> elsewhere, const Attempt& attempt,
                            const Run& run);

// For a failure that gave no output: says so if the device cannot run anything at all.
std::string find_dead_device(Subject& subject, const Result& failure);

}  // namespace ulpscope
