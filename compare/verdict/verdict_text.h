// A verdict in words.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/verdict/verdict.h"

namespace ulpscope {

// The reason with its pattern and cause, on one line.
std::string explanation(const Verdict& verdict);

// A line for each of the worst elements, in decimal and hex.
std::vector<std::string> element_lines(const Verdict& verdict);

// Turns options of `ulpscope compare` into what another interface takes for them.
using Spelling = std::string (*)(std::string_view options);

// Every figure, as `ulpscope compare` prints it.
std::string verdict_text(const Verdict& verdict, Spelling spelling = nullptr);

}  // namespace ulpscope
