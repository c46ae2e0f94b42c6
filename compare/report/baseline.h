// Known failures, so that a run fails only on news.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Every string is a shell pattern, and an empty one matches anything.
struct KnownFailure {
  std::string where;  // "FILE:LINE"
  std::string kernel, device, driver;
  std::optional<Status> status;
  std::vector<std::string> cases;
};

using Baseline = std::vector<KnownFailure>;

constexpr size_t kMaxBaselineBytes = 64 << 20;

// From TOML. Errors give file and line.
Baseline parse_baseline(std::string_view text, const std::string& path);

// Lists the run's failures, for exactly its devices and driver versions.
std::string to_baseline(const Run& run);

// Each a kernel, a case and a device, in words.
struct BaselineNews {
  std::vector<std::string> fresh;    // Failures that it does not list.
  std::vector<std::string> fixed;    // Listed, and passing.
  std::vector<std::string> missing;  // Listed for a device of this run, and not run.
};

// Marks the results that the baseline lists as known.
BaselineNews apply_baseline(const Baseline& baseline, Run& run);

}  // namespace ulpscope
