// Files built into the program by `ulpscope_embed` in CMake.
#pragma once

#include <functional>
#include <map>
#include <string_view>

namespace ulpscope {

// Contents by relative path.
using EmbeddedFiles = std::map<std::string_view, std::string_view, std::less<>>;

}  // namespace ulpscope
