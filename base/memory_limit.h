// How much memory this process may have.
#pragma once

#include <cstddef>
#include <filesystem>

namespace ulpscope {

// In bytes: the least of the machine's memory, the limits of this process's control groups, and its
// limits on address space and data.
size_t memory_limit();

// The least limit of this process's control group and those above it, of version 1 or 2, or
// SIZE_MAX. `root` holds proc/ and sys/.
size_t cgroup_memory_limit(const std::filesystem::path& root);

}  // namespace ulpscope
