#include "ulpscope/gpu/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include <algorithm>
#include <map>
#include "ulpscope/base/error.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/text.h"
#include "ulpscope/gpu/deadline.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeptOutput = 4096, kKeptStart = 1 << 16;

std::string worker_program() {
  const char* const name = "ulpscope-worker";
  const fs::path beside = worker_folder() / name;
  return beside.is_absolute() && fs::exists(beside) ? beside.string() : name;
}

// ocl-icd takes a library in OCL_ICD_VENDORS. Khronos's loader finds no folder there, and takes it
// from OCL_ICD_FILENAMES. Oclgrind would fall silent after 1000 reports, or write them elsewhere.
std::vector<std::string> environment_for(const std::string& library) {
  std::map<std::string, std::string> values{{"OCLGRIND_DATA_RACES", "1"}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* const equals = std::strchr(*entry, '=')) {
      values[std::string(*entry, equals - *entry)] = equals + 1;
    }
  }
  if (!library.empty()) values["OCL_ICD_VENDORS"] = values["OCL_ICD_FILENAMES"] = library;
  values["OCLGRIND_MAX_ERRORS"] = "2000000000";
  values.erase("OCLGRIND_LOG");
  std::vector<std::string> entries;
  entries.reserve(values.size());
  for (const auto& [name, value] : values) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

// A copy numbered above the worker's own descriptors, so that setting one cannot overwrite another.
Descriptor high_copy(int fd) { return Descriptor(fcntl(fd, F_DUPFD_CLOEXEC, kArenaFd + 1)); }

pid_t spawn(const std::string& library, int socket, int output, int arena) {
  const Descriptor copies[] = {high_copy(socket), high_copy(output), high_copy(arena)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, copies[0].get(), kSocketFd);
  posix_spawn_file_actions_adddup2(&actions, copies[1].get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, copies[1].get(), STDERR_FILENO);
  if (arena >= 0) posix_spawn_file_actions_adddup2(&actions, copies[2].get(), kArenaFd);
  // In a group of its own, Ctrl-C misses it, and a kill takes the driver's compilers along.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::string program = worker_program();
  std::vector<std::string> entries = environment_for(library);
  std::vector<char*> environment;
  environment.reserve(entries.size() + 1);
  for (std::string& entry : entries) environment.push_back(entry.data());
  environment.push_back(nullptr);
  char* const arguments[] = {program.data(), nullptr};
  pid_t pid = 0;
  errno = posix_spawnp(&pid, program.c_str(), &actions, &attributes, arguments, environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) throw_file_error("start", program);
  return pid;
}

std::string_view phase(Action action) {
  constexpr std::string_view kPhases[] = {
      "listing devices", "opening the device", "building", "running", "timing", "tearing down"};
  return kPhases[static_cast<size_t>(action)];
}

// No kernel raises these. They come from the out-of-memory killer, a limit or a user.
bool is_from_outside(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGHUP || signal == SIGINT ||
         signal == SIGXCPU || signal == SIGXFSZ;
}

// The last words of LLVM, the C and C++ libraries and PoCL, when they cannot have memory.
bool speaks_of_shortage(std::string_view output) {
  const auto is_said = [&](std::string_view words) {
    return contains_ignoring_case(output, words);
  };
  return std::ranges::any_of(
      std::array{"out of memory", "bad_alloc", "cannot allocate memory", "failed to map segment"},
      is_said);
}

}  // namespace

fs::path& worker_folder() {
  std::error_code no_proc;
  static fs::path folder = fs::read_symlink("/proc/self/exe", no_proc).parent_path();
  return folder;
}

WorkerProcess::WorkerProcess(const std::string& library, int arena) {
  int sockets[2], pipes[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 ||
      pipe2(pipes, O_CLOEXEC) != 0) {
    throw_file_error("connect to", "a worker");
  }
  socket_ = Descriptor(sockets[0]);
  pipe_ = Descriptor(pipes[0]);
  const Descriptor their_socket(sockets[1]), their_pipe(pipes[1]);
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  pid_ = spawn(library, their_socket.get(), their_pipe.get(), arena);
}

WorkerProcess::~WorkerProcess() { reap(); }

int WorkerProcess::reap() {
  if (pid_ == 0) return 0;
  kill(-pid_, SIGKILL);
  // A process stuck inside a kernel-mode driver cannot die, and must not stop the run.
  int status = SIGKILL;
  for (int tries = 0; tries < 10'000 && waitpid(pid_, &status, WNOHANG) == 0; ++tries) usleep(500);
  pid_ = 0;
  return status;
}

void WorkerProcess::read_output() {
  char block[1 << 16];
  const ssize_t count = read(pipe_.get(), block, sizeof block);
  if (count == 0) pipe_ = Descriptor();
  if (count <= 0) return;
  output_.append(block, count);
  if (start_.size() < kKeptStart) start_.append(block, count);
  if (output_.size() <= kKeptOutput) return;
  // From the start of a line, unless that would lose most of it.
  const size_t first = output_.size() - kKeptOutput, line_end = output_.find('\n', first);
  output_.erase(0, line_end < first + kKeptOutput / 2 ? line_end + 1 : first);
}

std::string WorkerProcess::output() const {
  return output_.empty() ? "" : printable(trim(output_));
}

std::string WorkerProcess::describe_loss(Action action, const std::string& cause) {
  read_output();
  std::string message = fmt::format("{} while {}", cause, phase(action));
  if (const std::string text = output(); !text.empty()) message += "\nthe driver printed: " + text;
  return message;
}

Reply WorkerProcess::call(const Request& request, double deadline_seconds) {
  Deadline deadline(pid_, deadline_seconds);
  const std::string message = encode(request);
  std::string_view unsent = message;
  std::string received;
  output_.clear();
  start_.clear();
  while (!is_whole_message(received)) {
    throw_if_interrupted();
    if (deadline.has_passed()) {
      reap();
      const std::string cause = fmt::format("no answer within {:.3g} s", deadline_seconds);
      throw WorkerLost(describe_loss(request.action, cause), request.action, true);
    }
    if (!unsent.empty()) {
      unsent.remove_prefix(
          std::max<ssize_t>(0, send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL)));
    }
    pollfd ready[] = {{socket_.get(), short(unsent.empty() ? POLLIN : POLLIN | POLLOUT), 0},
                      {pipe_.get(), POLLIN, 0}};
    poll(ready, 2, 50);
    char block[1 << 14];
    const ssize_t count = recv(socket_.get(), block, sizeof block, 0);
    const bool is_open = count > 0 || (count < 0 && errno == EAGAIN);
    // Afterwards, so as to have all that was printed before the reply. One read empties the pipe.
    read_output();
    if (count > 0) received.append(block, count);
    if (is_open) continue;

    const int status = reap();
    if (status == 0 && request.action == Action::close) return {};
    const bool killed = WIFSIGNALED(status) && is_from_outside(WTERMSIG(status));
    const std::string cause =
        WIFSIGNALED(status) ? fmt::format("the worker {} signal {} ({})",
                                          killed ? "was stopped from outside by" : "died of",
                                          WTERMSIG(status), strsignal(WTERMSIG(status)))
                            : fmt::format("the worker exited with status {}", WEXITSTATUS(status));
    const std::string text = describe_loss(request.action, cause);
    throw WorkerLost(text, request.action, false, killed || speaks_of_shortage(output_));
  }
  std::optional<Reply> reply = decode_reply(received);
  if (!reply) {
    throw WorkerLost(describe_loss(request.action, "the worker's memory was corrupted"),
                     request.action, false);
  }
  return *std::move(reply);
}

}  // namespace ulpscope
