// GitHub's Markdown, for a pull request.
#pragma once

#include <string>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Tables with a column for each device. Text that could be markup, a link or a mention is code.
std::string to_markdown(const Run& run);

}  // namespace ulpscope
