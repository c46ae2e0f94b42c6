// One self-contained page. Its template, style and script are in page/.
#pragma once

#include <string>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

std::string to_html(const Run& run);

}  // namespace ulpscope
