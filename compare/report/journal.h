// Results on disk as they finish, so that a run can go on after any kill.
#pragma once

#include <ctime>
#include <filesystem>
#include <optional>

#include "ulpscope/base/file.h"
#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// A line of JSON for the run, then one for each result.
class Journal {
 public:
  // Starts the file afresh with `run` and its results. Unless the run `resumes` it, an
  // unfinished journal is kept as PATH.old. Throws if another process is writing it.
  Journal(std::filesystem::path path, const Run& run, bool resumes);

  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  // Removes the file if it holds no results.
  ~Journal();

  void append(const Result& result);
  // For when the reports are safely written.
  void remove();

 private:
  std::filesystem::path path_;
  Descriptor file_;
  bool has_results_;
  std::time_t synced_ = 0;
};

// Nothing if there is no journal. A last line that a kill cut short is left out.
std::optional<Run> read_journal(const std::filesystem::path& path);

// Throws an Error that says what changed, unless `now` can take over the results of `earlier`.
void require_resumable(const Run& earlier, const Run& now);

}  // namespace ulpscope
