// What changed between two runs: of two drivers, two devices or two versions of a kernel.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// Of one kernel's cases that passed in both runs.
struct Drift {
  std::string kernel, device;
  size_t compared = 0, changed_bits = 0;
  double error_ratio = 1;  // New RMS error over old, in geometric mean.
  double worst_ratio = 1;  // The furthest from 1.
  std::string worst_case;
};

enum class ChangeKind {
  regression,  // It passed and now fails, or a finding now contradicts what is reported.
  untested,    // It passed, and now has no verdict.
  fix,
  finding,  // A probe finds something else.
  lost,     // In the old run only, and no pass is lost by it.
  added,    // In the new run only.
};
Names names_of(ChangeKind);

// Of a result, or of a probe's finding, whose subject and property are then its kernel and case.
struct Change {
  ChangeKind kind;
  std::string kernel, test, device;
  std::string before, now;  // Statuses, or what was found. Empty where a run has none.
  std::string reason;
  std::string reduced;  // What a form that fails, in either run, reduces to.
};

struct Difference {
  std::vector<std::string> notes;  // Which devices, drivers and kernels differ.
  size_t compared = 0;
  std::vector<Change> changes;
  std::vector<Drift> drifts;
  // The new run with the old one as its baseline: only regressions and untested cases fail in it.
  Run judged;

  [[nodiscard]] size_t count(ChangeKind kind) const;
  [[nodiscard]] bool is_worse() const {
    return count(ChangeKind::regression) + count(ChangeKind::untested) != 0;
  }
};

// Devices are paired by name, and one left over on each side with each other.
Difference diff_runs(const Run& older, const Run& newer);

// Lists the first `most` changes of each kind.
std::string to_text(const Difference& difference, size_t most);
std::string to_json(const Difference& difference);

}  // namespace ulpscope
