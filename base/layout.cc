#include "ulpscope/base/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/text.h"

namespace ulpscope {

std::string short_number(double value) {
  return value >= 999.5 && value < 1e6 ? fmt::format("{:.0f}", value)
                                       : fmt::format("{:.3g}", value);
}

std::string wrapped(std::string_view lead, std::string_view text) {
  constexpr size_t kWidth = 100;
  std::string result(lead);
  size_t column = lead.size();
  for (const std::string_view word : split(text, ' ')) {
    if (column > lead.size() && column + 1 + word.size() > kWidth) {
      result += fmt::format("\n{:{}}", "", column = lead.size());
    } else if (column > lead.size()) {
      result += ' ';
      ++column;
    }
    result += word;
    column += word.size();
  }
  return result + '\n';
}

std::string fitted(std::string_view text, size_t width) {
  if (text.size() <= width) return std::string(text);
  const size_t tail = (width - 3) / 2;
  return printable(
      fmt::format("{}...{}", text.substr(0, width - 3 - tail), text.substr(text.size() - tail)));
}

std::string listing(std::string_view heading, const std::vector<std::string>& lines, size_t most) {
  if (lines.empty()) return "";
  std::string text = fmt::format("{} {}\n", lines.size(), heading);
  for (size_t i = 0; i < std::min(lines.size(), most); ++i) text += fmt::format("  {}\n", lines[i]);
  if (lines.size() > most) text += fmt::format("  and {} more\n", lines.size() - most);
  return text + '\n';
}

}  // namespace ulpscope
