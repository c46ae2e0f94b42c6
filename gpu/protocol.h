// What the main process and a worker say to each other. Messages go over a socket, and the contents
// of buffers and images through shared memory: the arena.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ulpscope/base/arena.h"
#include "ulpscope/base/phase.h"
#include "ulpscope/base/type.h"
#include "ulpscope/gpu/argument.h"
#include "ulpscope/gpu/device.h"

namespace ulpscope {

// The descriptors that a worker inherits.
constexpr int kSocketFd = 3;
constexpr int kArenaFd = 4;

struct Launch {
  std::string kernel;
  std::vector<Argument> arguments;
  std::vector<size_t> global, local;

  [[nodiscard]] bool is_whole_groups() const {
    const auto divides = [](size_t all, size_t group) { return all % group == 0; };
    return local.empty() || std::ranges::equal(global, local, divides);
  }
};

struct Job : Memories {
  std::vector<Launch> launches;
  uint32_t local_word = kLocalPoison;  // What local memory starts as, where a driver keeps it.
};

// For timing: enough copies of this much data that each has left a 64 MiB cache before its next
// turn, and enough repetitions of this length to fill a fifth of a second.
inline size_t rotation_copies(size_t bytes) {
  return std::min<size_t>(1 + (128 << 20) / bytes, 512);
}
inline size_t repetitions(double seconds) { return size_t(std::clamp(0.2 / seconds, 3.0, 400.0)); }

struct Signature {
  std::vector<Parameter> parameters;
  size_t max_group_size = 0;
  size_t local_bytes = 0;
  std::array<size_t, 3> required_group_size = {};  // Zeros if there is none.
};

// Empty `source` stands for CLBlast.
struct Program {
  std::string source, options;
  // Each is built apart, and its kernels are known as "LABEL:NAME".
  std::map<std::string, std::string> other_sources = {};
  auto operator<=>(const Program&) const = default;
};

struct Request {
  Action action = Action::list;
  size_t number = 0;  // The device to open, or the program to build or use.
  Program program;
  Job job;
};

// Some of OpenCL's codes, which this side of the worker has no header for.
constexpr int kCompilerNotAvailable = -3, kOutOfResources = -5, kImageFormatNotSupported = -10;
constexpr int kInvalidWorkGroupSize = -54, kInvalidWorkItemSize = -55;

constexpr size_t kNoLaunch = SIZE_MAX;

struct Reply {
  int code = 0;               // OpenCL's, or 0.
  std::string error;          // The call that failed and why, or a build's log.
  size_t launch = kNoLaunch;  // The launch that the driver refused, if it did.
  bool is_shortage = false;   // Memory ran out, on the host or on the device.
  std::vector<Device> devices;
  std::map<std::string, Signature> signatures;
  // Of each timed repetition: on the device, and on the host with transfers.
  std::vector<double> seconds, transfer_seconds;
};

// A message is its length in four bytes, then its value.
constexpr size_t kLengthBytes = 4;
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// Whether `bytes` hold a whole message.
bool is_whole_message(std::string_view bytes);
Request decode_request(std::string_view bytes);
// Nothing if a damaged worker sent nonsense.
std::optional<Reply> decode_reply(std::string_view bytes);

// A view of the arena.
class Mapping {
 public:
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { release(); }

  // Maps at least `bytes` of the file, which grows if it must.
  std::span<std::byte> reserve(int fd, size_t bytes);
  void release();

 private:
  std::span<std::byte> bytes_;
};

}  // namespace ulpscope
