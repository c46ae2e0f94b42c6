// Stopping cleanly on Ctrl-C.
#pragma once

#include <exception>

namespace ulpscope {

struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// From now on the first SIGINT, SIGTERM or SIGHUP is only noted. A second one ends the process.
void catch_interrupts();

// The signal that was noted, or 0.
int interrupt_signal();

inline void throw_if_interrupted() {
  if (interrupt_signal() != 0) throw Interrupted();
}

}  // namespace ulpscope
