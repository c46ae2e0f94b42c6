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

#include "ulpscope/base/error.h"
#include "ulpscope/base/interrupt.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeptOutput = 4096;

// Beside this program, or else on PATH.
std::string worker_program() {
  const char* const name = "ulpscope-worker";
  const fs::path beside = fs::read_symlink("/proc/self/exe").replace_filename(name);
  return fs::exists(beside) ? beside.string() : name;
}

// ocl-icd takes a library in OCL_ICD_VENDORS. Khronos's loader finds no folder there, and takes it
// from OCL_ICD_FILENAMES.
std::vector<std::string> environment_for(const std::string& library) {
  std::vector<std::string> entries{"OCL_ICD_VENDORS=" + library, "OCL_ICD_FILENAMES=" + library};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("OCL_ICD_VENDORS=") && !text.starts_with("OCL_ICD_FILENAMES=")) {
      entries.emplace_back(text);
    }
  }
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

}  // namespace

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
  if (count > 0) output_.append(block, count);
  if (output_.size() <= kKeptOutput) return;
  // From the start of a line, unless that would lose most of it.
  const size_t first = output_.size() - kKeptOutput, line_end = output_.find('\n', first);
  output_.erase(0, line_end < first + kKeptOutput / 2 ? line_end + 1 : first);
}

std::string WorkerProcess::output() const {
  return output_.empty() ? "" : printable(trim(output_));
}

void WorkerProcess::lose(Action action, const std::string& cause, bool timed_out) {
  read_output();
  std::string message = fmt::format("{} while {}", cause, phase(action));
  if (const std::string text = output(); !text.empty()) message += "\nthe driver printed: " + text;
  throw WorkerLost(message, action, timed_out);
}

Reply WorkerProcess::call(const Request& request, double deadline_seconds) {
  const Stopwatch watch;
  const std::string message = encode(request);
  std::string_view unsent = message;
  std::string received;
  output_.clear();
  while (!is_whole_message(received)) {
    throw_if_interrupted();
    if (watch.seconds() > deadline_seconds) {
      reap();
      lose(request.action, fmt::format("no answer within {:.3g} s", deadline_seconds), true);
    }
    if (!unsent.empty()) {
      unsent.remove_prefix(
          std::max<ssize_t>(0, send(socket_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL)));
    }
    pollfd ready[] = {{socket_.get(), short(unsent.empty() ? POLLIN : POLLIN | POLLOUT), 0},
                      {pipe_.get(), POLLIN, 0}};
    poll(ready, 2, 50);
    if (ready[1].revents != 0) read_output();
    char block[1 << 14];
    const ssize_t count = recv(socket_.get(), block, sizeof block, 0);
    if (count > 0) received.append(block, count);
    if (count > 0 || (count < 0 && errno == EAGAIN)) continue;

    const int status = reap();
    if (status == 0 && request.action == Action::close) return {};
    lose(request.action,
         WIFSIGNALED(status) ? fmt::format("the worker died of signal {} ({})", WTERMSIG(status),
                                           strsignal(WTERMSIG(status)))
                             : fmt::format("the worker exited with status {}", WEXITSTATUS(status)),
         false);
  }
  std::optional<Reply> reply = decode_reply(received);
  if (!reply) lose(request.action, "the worker's memory was corrupted", false);
  return *std::move(reply);
}

}  // namespace ulpscope
