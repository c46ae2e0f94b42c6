// Writing OpenCL C that a person can read: indented, and without "* 1" or "+ 0".
#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>
#include <vector>

namespace ulpscope::forms {

using Text = std::string;
using Statements = std::function<void()>;

class Code {
 public:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  // A constant, which is left out of the text if nothing after it in its block uses it.
  void let(const Text& type, const Text& name, const Text& value);

  // "HEAD { BODY }TAIL"
  void block(const Text& head, const Statements& body, const Text& tail = "");

  // With an empty condition, just the body.
  void when(const Text& condition, const Statements& body);

  [[nodiscard]] Text text() const;

 private:
  struct Line {
    Text text;
    size_t depth;
    Text constant;  // The name that it declares by `let`.
  };

  void add(Text text, Text constant = "");

  std::vector<Line> lines_;
  size_t depth_ = 1;
};

inline Text str(int number) { return std::to_string(number); }

// In parentheses, unless it is one term already.
Text term(const Text& expression);

// Of expressions that bind at least as tightly as a sum.
Text plus(const Text& x, const Text& y);
Text times(const Text& x, int factor);

// Both conditions. An empty one always holds.
Text both(const Text& x, const Text& y);

Text cast(const Text& type, const Text& expression);

// Such as "float4", or the scalar for one lane.
Text vector_of(const Text& scalar, int lanes);

Text joined(const std::vector<Text>& parts, const Text& separator = ", ");

}  // namespace ulpscope::forms
