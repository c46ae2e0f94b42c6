// The meaning of a kernel file's keys.
#pragma once

#include "ulpscope/base/toml_table.h"
#include "ulpscope/gpu/kernel.h"

namespace ulpscope {

// Fills in all but the kernel's names, its hash and the source that follows its defines. A
// variant's keys have been merged into `file` already.
void read_description(const toml::table& file, Operations operations, Kernel& kernel);

}  // namespace ulpscope
