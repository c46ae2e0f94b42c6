#include "ulpscope/base/interrupt.h"

#include <atomic>
#include <csignal>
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

int interrupt_signal() { return noted_signal; }

}  // namespace ulpscope
