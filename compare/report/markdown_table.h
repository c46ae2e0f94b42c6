// Text and tables in GitHub's Markdown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ulpscope {

// Any text as code on one line, in which nothing is markup, a link or a mention.
std::string markdown_code(std::string_view text);

// Plain words as they are, and anything else as code.
std::string markdown_text(std::string_view text);

// Cells are Markdown already.
class MarkdownTable {
 public:
  using Cells = std::vector<std::string>;

  // Rows start with so many `keys`. The columns after those are named by `set`.
  explicit MarkdownTable(Cells keys) : keys_(std::move(keys)) {}

  // Rows and columns stand in the order in which they are first named.
  void add_column(const std::string& column);
  void set(const Cells& row, const std::string& column, std::string cell);

  // Rows that differ only in one key become one, which lists its values.
  void fold(size_t key);

  // Empty if there are no rows. Ends with a blank line.
  [[nodiscard]] std::string text() const;

 private:
  struct Line {
    Cells keys, cells;
  };

  Cells keys_, columns_;
  std::vector<Line> lines_;
};

}  // namespace ulpscope
