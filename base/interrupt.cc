#include "ulpscope/base/interrupt.h"

#include <atomic>
#include <initializer_list>

namespace ulpscope {
namespace {
std::atomic<int> noted_signal = 0;
}

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int number) { noted_signal = number; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction old = {};
    sigaction(number, nullptr, &old);
    const bool under_nohup = number == SIGHUP && old.sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(number, &action, nullptr);
  }
}

DeferredInterrupt::DeferredInterrupt() {
  struct sigaction action = {};
  action.sa_handler = [](int number) { noted_signal = number; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, nullptr, &old_);
  if (old_.sa_handler != SIG_IGN) sigaction(SIGINT, &action, nullptr);
}

DeferredInterrupt::~DeferredInterrupt() {
  sigaction(SIGINT, &old_, nullptr);
  if (const int number = noted_signal.exchange(0); number != 0) std::raise(number);
}

int interrupt_signal() { return noted_signal; }

}  // namespace ulpscope
