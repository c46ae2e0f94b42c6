#include "ulpscope/base/memory_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

// A missing file and the word "max" both mean no limit.
size_t limit_in(const fs::path& file) {
  size_t bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : SIZE_MAX;
}

size_t resource_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

}  // namespace

size_t cgroup_memory_limit(const fs::path& root) {
  size_t least = SIZE_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    const char* const name = fields[1].empty() ? "memory.max" : "memory.limit_in_bytes";
    fs::path folder = root / "sys/fs/cgroup" / fields[1];
    // A container sees its own group at the top, whatever the path says.
    least = std::min(least, limit_in(folder / name));
    for (const fs::path& part : fs::path(fields[2].data()).relative_path()) {
      least = std::min(least, limit_in((folder /= part) / name));
    }
  }
  return least;
}

size_t memory_limit() {
  static const size_t kMachine =
      std::min<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_memory_limit("/"));
  static const size_t kProcess = std::min(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
  return std::min(kMachine, kProcess);
}

}  // namespace ulpscope
