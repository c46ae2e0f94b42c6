#include "ulpscope/compare/report/markdown_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

std::string table_line(MarkdownTable::Cells cells, const MarkdownTable::Cells& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  // A bar ends a cell even inside code.
  for (std::string& cell : cells) cell = replace_all(cell, '|', "\\|");
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

}  // namespace

std::string markdown_code(std::string_view text) {
  if (trim(text).empty()) return "";
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "",
                     replace_all(text, '\n', " "));
}

std::string markdown_text(std::string_view text) {
  const auto is_alphanumeric = [&](size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  bool is_plain = is_alphanumeric(0) && !contains_ignoring_case(text, "www.");
  for (size_t i = 1; is_plain && i < text.size(); ++i) {
    // Within a word an underscore is no emphasis, and before a space a colon starts no link.
    is_plain = is_alphanumeric(i) || std::string_view(" .,;+-=%'()").find(text[i]) != text.npos ||
               (text[i] == '_' && is_alphanumeric(i - 1) && is_alphanumeric(i + 1)) ||
               text.substr(i).starts_with(": ");
  }
  return is_plain ? std::string(text) : markdown_code(text);
}

void MarkdownTable::add_column(const std::string& column) {
  if (std::ranges::count(columns_, column) != 0) return;
  columns_.push_back(column);
  for (Line& line : lines_) line.cells.emplace_back();
}

void MarkdownTable::set(const Cells& row, const std::string& column, std::string cell) {
  add_column(column);
  const auto found = std::ranges::find(lines_, row, &Line::keys);
  Line& line =
      found != lines_.end() ? *found : lines_.emplace_back(Line{row, Cells(columns_.size())});
  line.cells[std::ranges::find(columns_, column) - columns_.begin()] = std::move(cell);
}

void MarkdownTable::fold(size_t key) {
  std::vector<Line> folded;
  for (Line& line : lines_) {
    const auto twin = std::ranges::find_if(folded, [&](const Line& other) {
      Cells keys = other.keys;
      keys[key] = line.keys[key];
      return other.cells == line.cells && keys == line.keys;
    });
    if (twin == folded.end()) {
      folded.push_back(std::move(line));
    } else {
      twin->keys[key] += ", " + line.keys[key];
    }
  }
  lines_ = std::move(folded);
}

std::string MarkdownTable::text() const {
  if (lines_.empty()) return "";
  std::string text = table_line(keys_, columns_) + '|';
  for (size_t i = 0; i < keys_.size() + columns_.size(); ++i) text += "---|";
  text += '\n';
  for (const Line& line : lines_) text += table_line(line.keys, line.cells);
  return text + '\n';
}

}  // namespace ulpscope
