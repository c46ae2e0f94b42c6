#include "ulpscope/compare/report/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/report/json.h"

namespace ulpscope {
namespace {

Descriptor lock_for_appending(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (file.get() < 0) throw_file_error("write", path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(fmt::format("another run is writing {}", path.string()));
  }
  return file;
}

}  // namespace

Journal::Journal(std::filesystem::path path, const Run& run, bool resumes)
    : path_(std::move(path)), has_results_(!run.results.empty()) {
  const Descriptor old = lock_for_appending(path_);
  if (!resumes && !std::filesystem::is_empty(path_)) {
    std::filesystem::rename(path_, path_.string() + ".old");
  }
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

void Journal::remove() { std::filesystem::remove(path_); }

std::optional<Run> read_journal(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::optional<Run> run;
  for (std::string line; std::getline(file, line) && !file.eof();) {
    // After a power cut, the end of a file may be zeros.
    if (run && line.find('\0') != std::string::npos) break;
    if (run) {
      run->results.push_back(parse_result(line, path.string()));
    } else {
      run = parse_run(line, path.string());
    }
  }
  return run;
}

void require_resumable(const Run& earlier, const Run& now) {
  const auto refuse = [](const std::string& change) {
    throw Error(fmt::format("cannot resume: {}. To start afresh, leave out --resume", change));
  };
  if (earlier.version != now.version) refuse("the run was made by ulpscope " + earlier.version);
  if (earlier.seed != now.seed) refuse(fmt::format("the run had seed {}", earlier.seed));
  for (const KernelRecord& kernel : now.kernels) {
    const auto old = std::ranges::find(earlier.kernels, kernel.name, &KernelRecord::name);
    if (old == earlier.kernels.end()) refuse("the run did not have the kernel " + kernel.name);
    if (old->hash != kernel.hash) refuse(fmt::format("the kernel {} has changed", kernel.name));
  }
  for (const DeviceRecord& old : earlier.devices) {
    const auto device = std::ranges::find(now.devices, old.name, &DeviceRecord::name);
    if (device == now.devices.end()) refuse("the run also had the device " + old.name);
    if (device->driver_version != old.driver_version || device->version != old.version) {
      refuse(fmt::format("the driver of {} has changed from {} to {}", old.name, old.driver_version,
                         device->driver_version));
    }
  }
  if (earlier.plan != now.plan) {
    refuse("the kernels, the cases or the operands' files have changed");
  }
  if (earlier.shard.index != now.shard.index || earlier.shard.count != now.shard.count) {
    refuse(fmt::format("the run was shard {}/{}", earlier.shard.index, earlier.shard.count));
  }
}

}  // namespace ulpscope
