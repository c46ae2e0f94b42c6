// Stopping cleanly on Ctrl-C.
#pragma once

#include <csignal>
#include <exception>

namespace ulpscope {

struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// From now on the first SIGINT, SIGTERM or SIGHUP is only noted. A second one ends the process.
void catch_interrupts();

// For a library's caller: while this lives, SIGINT is only noted, unless it is being ignored. One
// that was noted is then raised again, for the caller's own handler.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  ~DeferredInterrupt();

 private:
  struct sigaction old_ = {};
};

// The signal that was noted, or 0.
int interrupt_signal();

inline void throw_if_interrupted() {
  if (interrupt_signal() != 0) throw Interrupted();
}

}  // namespace ulpscope
