#include "ulpscope/base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace ulpscope {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

void put(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

void Progress::clear() {
  if (on_terminal() && std::exchange(shown_at_, 0) != 0) put(kClearLine);
}

void Progress::show(const std::string& text) {
  const double now = watch_.seconds();
  if (now - shown_at_ < (on_terminal() ? 0.1 : 10)) return;
  shown_at_ = now;
  put(on_terminal() ? fmt::format("{}[{:.0f} s] {}", kClearLine, now, text)
                    : fmt::format("[{:.0f} s] {}\n", now, text));
}

void Progress::show_cases(size_t done, size_t total, size_t failed) {
  constexpr size_t kWidth = 24;
  const std::string bar =
      fmt::format("[{:.<{}}] ", std::string(kWidth * done / total, '#'), kWidth);
  show(fmt::format("{}{} of {} cases, {} failed", on_terminal() ? bar : "", done, total, failed));
}

}  // namespace ulpscope
