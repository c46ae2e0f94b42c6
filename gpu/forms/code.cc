#include "ulpscope/gpu/forms/code.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/text.h"

namespace ulpscope::forms {
namespace {

bool mentions(const Text& text, const Text& name) {
  for (size_t at = text.find(name); at != Text::npos; at = text.find(name, at + 1)) {
    if ((at == 0 || !is_name_letter(text[at - 1])) && !is_name_letter(text[at + name.size()])) {
      return true;
    }
  }
  return false;
}

}  // namespace

void Code::add(Text text, Text constant) {
  lines_.push_back({std::move(text), depth_, std::move(constant)});
}

void Code::let(const Text& type, const Text& name, const Text& value) {
  add(fmt::format("const {} {} = {};", type, name, value), name);
}

void Code::block(const Text& head, const Statements& body, const Text& tail) {
  add(head.empty() ? "{" : head + " {");
  ++depth_;
  body();
  --depth_;
  add('}' + tail);
}

void Code::when(const Text& condition, const Statements& body) {
  if (condition.empty()) return body();
  block("if (" + condition + ')', body);
}

Text Code::text() const {
  std::vector<const Line*> kept;  // From the last line back.
  for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
    const auto end_of_block = std::find_if(
        kept.rbegin(), kept.rend(), [&](const Line* later) { return later->depth < line->depth; });
    const auto uses = [&](const Line* later) { return mentions(later->text, line->constant); };
    if (line->constant.empty() || std::any_of(kept.rbegin(), end_of_block, uses)) {
      kept.push_back(&*line);
    }
  }
  Text text;
  for (auto line = kept.rbegin(); line != kept.rend(); ++line) {
    text += Text(2 * (*line)->depth, ' ') + (*line)->text + '\n';
  }
  return text;
}

Text term(const Text& expression) {
  int depth = 0;
  for (const char letter : expression) {
    depth += int{letter == '(' || letter == '['} - int{letter == ')' || letter == ']'};
    if (letter == ' ' && depth == 0) return '(' + expression + ')';
  }
  return expression;
}

Text plus(const Text& x, const Text& y) {
  const auto first = parse_number<int>(x), second = parse_number<int>(y);
  if (first && second) return str(*first + *second);
  return x == "0" ? y : y == "0" ? x : x + " + " + y;
}

Text times(const Text& x, int factor) {
  if (const auto number = parse_number<int>(x)) return str(*number * factor);
  return factor == 1 ? x : term(x) + " * " + str(factor);
}

Text both(const Text& x, const Text& y) { return x.empty() ? y : y.empty() ? x : x + " && " + y; }

Text cast(const Text& type, const Text& expression) { return '(' + type + ')' + term(expression); }

Text vector_of(const Text& scalar, int lanes) { return lanes == 1 ? scalar : scalar + str(lanes); }

Text joined(const std::vector<Text>& parts, const Text& separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

}  // namespace ulpscope::forms
