// Kernel files, built in or a user's.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "ulpscope/gpu/kernel.h"
#include "ulpscope/gpu/source.h"

namespace ulpscope {

// The file's own kernel, then its variants. `read` supplies the source and its headers. Any mistake
// is an Error that gives file and line.
std::vector<Kernel> parse_kernel_file(std::string_view text, const std::filesystem::path& path,
                                      const FileReader& read, Operations operations);

}  // namespace ulpscope
