#include "ulpscope/compare/report/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/report/json.h"

namespace ulpscope {
namespace {

constexpr std::string_view kFinished = "finished";

Descriptor lock_for_appending(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (file.get() < 0) throw_file_error("write", path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(fmt::format("another run is writing {}", path.string()));
  }
  return file;
}

// Nothing if there is no journal. A last line that a kill cut short is left out.
std::optional<Run> read_journal(const std::filesystem::path& path, bool& finished) {
  std::ifstream file(path);
  std::optional<Run> run;
  for (std::string line; std::getline(file, line) && !file.eof();) {
    // After a power cut, the end of a file may be zeros.
    if (run && line.find('\0') != std::string::npos) break;
    finished = line == kFinished;
    if (finished) break;
    if (run) {
      run->results.push_back(parse_result(line, path.string()));
    } else {
      run = parse_run(line, path.string());
    }
  }
  return run;
}

// Why `now` cannot take over the results of `earlier`, or nothing.
std::string change_between(const Run& earlier, const Run& now) {
  if (earlier.version != now.version) return "the run was made by ulpscope " + earlier.version;
  if (earlier.seed != now.seed) return fmt::format("the run had seed {}", earlier.seed);
  for (const KernelRecord& kernel : now.kernels) {
    const auto old = std::ranges::find(earlier.kernels, kernel.name, &KernelRecord::name);
    if (old == earlier.kernels.end()) return "the run did not have the kernel " + kernel.name;
    if (old->hash != kernel.hash) return fmt::format("the kernel {} has changed", kernel.name);
  }
  for (const DeviceRecord& old : earlier.devices) {
    const auto device = std::ranges::find(now.devices, old.name, &DeviceRecord::name);
    if (device == now.devices.end()) return "the run also had the device " + old.name;
    if (device->driver_version != old.driver_version || device->version != old.version) {
      return fmt::format("the driver of {} has changed from {} to {}", old.name, old.driver_version,
                         device->driver_version);
    }
  }
  if (earlier.plan != now.plan) return "the kernels, the cases or the operands' files have changed";
  if (earlier.shard.index != now.shard.index || earlier.shard.count != now.shard.count) {
    return fmt::format("the run was shard {}/{}", earlier.shard.index, earlier.shard.count);
  }
  return "";
}

// The words of a command that set deadlines.
std::vector<std::string_view> deadlines_in(std::string_view command) {
  std::vector<std::string_view> words;
  for (const std::string_view word : split(command, ' ')) {
    const bool is_value = !words.empty() && words.back().ends_with("timeout");
    if (is_value || word.find("-timeout") != word.npos) words.push_back(word);
  }
  return words;
}

}  // namespace

Journal::Journal(std::filesystem::path path, const Run& run, bool resumes)
    : path_(std::move(path)), has_results_(!run.results.empty()) {
  const std::string kept = path_.string() + ".old";
  require_writable(path_);
  require_writable(kept);
  const Descriptor old = lock_for_appending(path_);
  if (!resumes && !std::filesystem::is_empty(path_)) std::filesystem::rename(path_, kept);
  std::string text = header_json(run) + '\n';
  for (const Result& result : run.results) text += to_json(result) + '\n';
  write_file(path_, {text});
  file_ = lock_for_appending(path_);
}

Journal::~Journal() {
  if (!has_results_) unlink(path_.c_str());
}

void Journal::append(const Result& result) {
  if (result.status == Status::not_run) return;
  write_all(file_.get(), to_json(result) + '\n', path_);
  has_results_ = true;
  // A write outlives this process. In case a driver takes the machine down, sync once a second.
  if (const std::time_t now = std::time(nullptr); now != synced_) {
    if (fdatasync(file_.get()) != 0) throw_file_error("write", path_);
    synced_ = now;
  }
}

void Journal::finish(bool keep) {
  if (keep) return write_all(file_.get(), fmt::format("{}\n", kFinished), path_);
  std::filesystem::remove(path_);
}

std::vector<Result> resumed_results(const std::filesystem::path& journal,
                                    const std::filesystem::path& json, const Run& now) {
  bool finished = true;
  std::optional<Run> earlier = read_journal(journal, finished);
  if (!earlier && std::filesystem::is_regular_file(json)) {
    allow_update(json);
    earlier = read_run(json);
  }
  if (!earlier) return {};
  if (const std::string change = change_between(*earlier, now); !change.empty()) {
    if (finished) return {};
    throw Error(fmt::format("cannot resume: {}. To start afresh, leave out --resume", change));
  }
  // A skip costs little to decide again, and there may be more memory now.
  const bool has_new_deadlines = deadlines_in(earlier->command) != deadlines_in(now.command);
  std::erase_if(earlier->results, [&](const Result& result) {
    return result.status == Status::skip || (result.status == Status::timeout && has_new_deadlines);
  });
  // Only this run's baseline may excuse a failure.
  for (Result& result : earlier->results) result.known = false;
  return std::move(earlier->results);
}

}  // namespace ulpscope
