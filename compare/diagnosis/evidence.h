// Is the kernel file at fault? Running a failure again under another description tells.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

using Attempt = std::function<Trial(Subject&, const Case&)>;

// Says which other layouts make a plain case pass, if it fails with those in the kernel file.
std::string find_wrong_layout(const Subject& subject, const Attempt& attempt);

// A change to the kernel file with which all these failing cases pass: another mode, or a weaker
// claim that describes one of the `typical` failures. Empty if there is none.
std::string suggest_change(const Subject& subject, std::span<const Case> failing,
                           std::span<const Verdict* const> typical, const Attempt& attempt);

}  // namespace ulpscope
