// What a run finds. docs/reports.md describes the stored form.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/base/phase.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/verdict/verdict.h"

namespace ulpscope {

enum class Status { pass, fail, skip, crash, timeout, build_error, not_run, inconclusive };
Names names_of(Status);

constexpr bool is_failure(Status status) {
  return status == Status::fail || status == Status::crash || status == Status::timeout ||
         status == Status::build_error;
}

struct Timing {
  double seconds = 0;        // The median.
  double low = 0, high = 0;  // The 10th and 90th percentiles.
  double with_transfers = 0;
  double gflops = 0, gbytes = 0;
  double peak_share = 0;  // Of the device's arithmetic or memory limit, whichever is nearer.
};

// The kernel name of results about a driver as a whole. Their case is the phase.
constexpr std::string_view kDriverSubject = "(driver)";

struct Result {
  std::string test;  // The case.
  std::string kernel, device;
  Status status = Status::not_run;
  std::string reason;
  std::optional<Action> phase;  // Of a crash or a timeout.
  std::optional<Case> named;    // What `test` names, unless it is about a driver as a whole.
  std::optional<Verdict> verdict;
  std::string output_hash;
  std::optional<Timing> timing;

  // From the diagnosis of a failure.
  std::string command;   // Repeats it.
  std::string smallest;  // The smallest case found to fail in the same way.
  std::string evidence;  // Whether the kernel or the driver is at fault.
  std::string reduced;   // Of a form: the plainest one that fails alike. `smallest` is its case.
  std::string trigger;   // What is not plain in that one, in words.
  bool known = false;    // A baseline lists it.
};

Result result_for(const Case& test, std::string kernel, std::string device,
                  Status status = Status::not_run, std::string reason = "");

// "KERNEL CASE on DEVICE"
std::string describe(const Result& result);

// Sets the status and the reason.
void conclude(Result& result, Status status, std::string reason);
void conclude(Result& result, Verdict verdict);

// The reason and then the evidence, as the stored formats have them.
std::string whole_reason(const Result& result);

// The kind of the record for the CPU rows of a benchmark.
constexpr std::string_view kHostKind = "host";

struct DeviceRecord {
  std::string name, platform, version, driver_version, kind;
  double peak_gflops = 0, peak_gbytes = 0;  // Measured by a benchmark.
};

struct KernelRecord {
  std::string name, hash, options, claim;
  std::string coverage;  // What its `requires` kept from being tested.
};

// One thing that a probe found out.
struct Finding {
  std::string device, subject, property, found, reported;
  bool contradicts = false;  // What was reported or claimed.
};

// "FOUND (REPORTED)"
std::string describe(const Finding& finding);

constexpr size_t kMaxShards = 100'000;

struct Shard {
  size_t index = 1, count = 1;
};

struct Run {
  std::string version, command, started;
  std::string suite;
  uint64_t seed = 1;
  Shard shard;
  std::string plan;  // Changes with the kernels and the cases, not the shard or the devices.
  std::vector<DeviceRecord> devices;
  std::vector<KernelRecord> kernels;
  std::vector<Finding> findings;
  std::vector<Result> results;

  // Blank if there is no such record.
  [[nodiscard]] DeviceRecord device(std::string_view name) const;
  [[nodiscard]] KernelRecord kernel(std::string_view name) const;
};

// A run of this program that starts now.
Run new_run(std::string_view command);
const char* version();

// A summary of several results.
struct Tally {
  std::array<size_t, 8> counts = {};  // By status.
  size_t known = 0;
  size_t measured = 0;
  size_t unjudged = 0;   // Results in which the bound said nothing of some outputs.
  uint64_t excused = 0;  // Outputs, in results that passed.
  double max_ulp = 0, max_relative = 0, bound_used = 0;

  void add(const Result& result);
  [[nodiscard]] size_t count(Status status) const { return counts[static_cast<size_t>(status)]; }
  [[nodiscard]] size_t failures() const;
  // "FAIL", "not run", "known", "pass", "no pass" (for inconclusive cases) or "skip".
  [[nodiscard]] std::string_view verdict() const;
};

Tally tally(const std::vector<Result>& results);

// The results of one kernel on one device.
struct Row {
  std::string kernel, device;
  Tally tally;
  std::vector<const Result*> results;
};

// By device, then by kernel, each in order of first appearance.
std::vector<Row> rows_of(const std::vector<Result>& results);

// 0 if all that ran passed or is known to fail, 2 if nothing passed or failed, and otherwise 1.
int exit_code(const Run& run);
inline bool passed(const Run& run) { return exit_code(run) == 0; }

}  // namespace ulpscope
