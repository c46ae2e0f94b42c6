// ulpscope-worker: the only program that calls OpenCL. It answers requests until told to close.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include <fstream>
#include <new>
#include "ulpscope/base/file.h"
#include "ulpscope/base/float_mode.h"
#include "ulpscope/gpu/worker/executor.h"
#include "ulpscope/gpu/worker/query.h"

namespace ulpscope {
namespace {

// However the main process ends, its end of the socket closes. The driver may be stuck, so a thread
// of its own waits for that, and takes the driver's child processes along.
void die_with_main_process() {
  std::thread([] {
    pollfd socket{kSocketFd, POLLRDHUP, 0};
    while (poll(&socket, 1, -1) <= 0) continue;
    kill(-getpid(), SIGKILL);
    _exit(1);
  }).detach();
}

Request receive() {
  std::string bytes;
  while (!is_whole_message(bytes)) {
    char block[1 << 14];
    const ssize_t count = TEMP_FAILURE_RETRY(read(kSocketFd, block, sizeof block));
    if (count <= 0) _exit(1);
    bytes.append(block, count);
  }
  return decode_request(bytes);
}

class Worker {
 public:
  Reply answer(const Request& request) {
    Reply reply;
    try {
      act(request, reply);
    } catch (const cl::Error& error) {
      reply.code = error.err();
      reply.error = describe(error) + reply.error;
      reply.is_shortage |=
          reply.code == CL_OUT_OF_HOST_MEMORY || reply.code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    } catch (const std::bad_alloc&) {
      reply = {
          .code = CL_OUT_OF_HOST_MEMORY, .error = "the worker got no memory", .is_shortage = true};
    }
    // Transfers may still be queued, and the next request may unmap the arena. If the queue has
    // failed, an earlier launch is the cause, and not the one that was refused.
    if (reply.code != 0 && !reply.is_shortage && executor_ && !executor_->drain()) {
      reply.launch = kNoLaunch;
    }
    return reply;
  }

 private:
  void act(const Request& request, Reply& reply) {
    const std::span<std::byte> arena = arena_.reserve(kArenaFd, request.job.arena_bytes());
    if (request.action == Action::build) {
      executor_->build(request.number, request.program, reply);
    } else if (request.action == Action::run) {
      executor_->run(request.number, request.job, arena, reply);
    } else if (request.action == Action::time) {
      executor_->time(request.number, request.job, arena, reply);
    } else {
      const std::vector<cl::Device> devices = all_devices(reply.error);
      if (request.action == Action::list) {
        for (size_t i = 0; i < devices.size(); ++i) {
          reply.devices.push_back(describe(devices[i], i));
        }
      } else if (request.number < devices.size()) {
        executor_ = std::make_unique<Executor>(devices[request.number]);
      } else {
        throw cl::Error(CL_DEVICE_NOT_FOUND, "clGetDeviceIDs");
      }
    }
  }

  Mapping arena_;
  std::unique_ptr<Executor> executor_;
};

void serve() {
  const StandardFloats standard;
  fcntl(kArenaFd, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  // When memory runs out, the system should take this process, which can be replaced.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // An exception that left a driver's compiler would leave its locks held, and this process hung.
  std::set_new_handler([] {
    std::fputs("out of memory\n", stderr);
    _exit(1);
  });
  die_with_main_process();
  Worker worker;
  for (Request request = receive(); request.action != Action::close; request = receive()) {
    write_all(kSocketFd, encode(worker.answer(request)), "the socket");
  }
}

}  // namespace
}  // namespace ulpscope

int main() try {
  if (fcntl(ulpscope::kSocketFd, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("ulpscope-worker is started by ulpscope, and has no use by itself\n", stderr);
    return 2;
  }
  ulpscope::serve();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
