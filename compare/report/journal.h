// Results on disk as they finish, so that a run can go on after any kill.
#pragma once

#include <ctime>
#include <filesystem>
#include <vector>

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
  // For when the run is over and its reports are safely written. Removes the file, or if it is to
  // be kept, notes there that the run finished.
  void finish(bool keep);

 private:
  std::filesystem::path path_;
  Descriptor file_;
  bool has_results_;
  std::time_t synced_ = 0;
};

// The results that `now` takes over from the journal, or else from the JSON report. Skips are left
// to be tried again, as are timeouts if the deadlines differ. If the two runs differ, a finished
// one gives nothing, and an unfinished one an Error that says what changed.
std::vector<Result> resumed_results(const std::filesystem::path& journal,
                                    const std::filesystem::path& json, const Run& now);

}  // namespace ulpscope
