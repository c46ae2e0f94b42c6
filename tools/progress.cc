#include "ulpscope/tools/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "ulpscope/tools/command.h"

namespace ulpscope {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

bool on_terminal() {
  static const bool kAnswer = isatty(STDERR_FILENO) != 0;
  return kAnswer;
}

}  // namespace

void Progress::clear() {
  if (on_terminal() && std::exchange(shown_at_, 0) != 0) warn(kClearLine);
}

void Progress::show(const std::string& text) {
  const double now = watch_.seconds();
  if (now - shown_at_ < (on_terminal() ? 0.1 : 10)) return;
  shown_at_ = now;
  warn(on_terminal() ? fmt::format("{}[{:.0f} s] {}", kClearLine, now, text)
                     : fmt::format("[{:.0f} s] {}\n", now, text));
}

}  // namespace ulpscope
