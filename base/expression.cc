#include "ulpscope/base/expression.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <utility>

#include "ulpscope/base/error.h"
#include "ulpscope/base/layout.h"
#include "ulpscope/base/text.h"

namespace ulpscope {

// clang-format off
enum class Expression::Code : uint8_t {
  constant, variable, choose, logical_or, logical_and, bit_or, bit_xor, bit_and, equal, unequal,
  less, at_most, greater, at_least, shift_left, shift_right, add, subtract, multiply, divide,
  remainder, ceildiv, roundup, min, max
};
// clang-format on

// Precedence climbing. A named expression is parsed in place, as if in parentheses.
class Expression::Parser {
 public:
  Parser(Expression& target, const Scope& scope) : target_(target), scope_(scope) {}

  int64_t whole(std::string_view text) {
    const std::string_view outer = std::exchange(rest_, text);
    const int64_t node = conditional();
    if (!trim(rest_).empty()) unexpected("an operator");
    rest_ = outer;
    return node;
  }

 private:
  static constexpr int kMaxDepth = 64;
  static constexpr size_t kMaxNodes = 2000;

  struct Operator {
    std::string_view token;
    int precedence;
    Code code;
  };
  // Longer tokens stand before their prefixes.
  static constexpr Operator kOperators[] = {
      {"||", 1, Code::logical_or}, {"&&", 2, Code::logical_and}, {"|", 3, Code::bit_or},
      {"^", 4, Code::bit_xor},     {"&", 5, Code::bit_and},      {"==", 6, Code::equal},
      {"!=", 6, Code::unequal},    {"<<", 8, Code::shift_left},  {">>", 8, Code::shift_right},
      {"<=", 7, Code::at_most},    {">=", 7, Code::at_least},    {"<", 7, Code::less},
      {">", 7, Code::greater},     {"+", 9, Code::add},          {"-", 9, Code::subtract},
      {"*", 10, Code::multiply},   {"/", 10, Code::divide},      {"%", 10, Code::remainder}};
  static constexpr std::pair<std::string_view, Code> kFunctions[] = {{"ceildiv", Code::ceildiv},
                                                                     {"roundup", Code::roundup},
                                                                     {"min", Code::min},
                                                                     {"max", Code::max}};

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::string_view found = trim(rest_).substr(0, 20);
    target_.fail(found.empty() ? fmt::format("expected {} at the end", wanted)
                               : fmt::format("expected {} before '{}'", wanted, found));
  }

  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(fmt::format("'{}'", token));
  }

  int64_t add(const Node& node) {
    if (target_.nodes_.size() == kMaxNodes) {
      target_.fail(fmt::format("more than {} operations", kMaxNodes));
    }
    target_.nodes_.push_back(node);
    return std::ssize(target_.nodes_) - 1;
  }

  int64_t constant(int64_t value) { return add({Code::constant, {value}, {}}); }

  int64_t combine(Code code, std::initializer_list<int64_t> operands) {
    Node node{code, {}, {}};
    std::ranges::copy(operands, node.operands.begin());
    for (size_t i = 0; i < operands.size(); ++i) {
      node.slots |= target_.nodes_[node.operands[i]].slots;
      const bool tests = code == Code::choose ? i == 0
                                              : code <= Code::logical_and ||
                                                    (code >= Code::equal && code <= Code::at_least);
      if (!tests && target_.is_scalar(node.operands[i])) {
        target_.fail("alpha and beta need not be whole numbers, so they can only be compared");
      }
    }
    return add(node);
  }

  template <class Rule>
  int64_t nested(Rule rule) {
    if (++depth_ > kMaxDepth) {
      target_.fail(fmt::format("nested more than {} deep, or defined by itself", kMaxDepth));
    }
    const int64_t node = rule();
    --depth_;
    return node;
  }

  int64_t conditional() {
    const int64_t condition = binary(1);
    if (!accept("?")) return condition;
    return nested([&] {
      const int64_t chosen = conditional();
      expect(":");
      return combine(Code::choose, {condition, chosen, conditional()});
    });
  }

  int64_t binary(int lowest_precedence) {
    for (int64_t left = unary();;) {
      rest_ = trim(rest_);
      const Operator* next = std::ranges::find_if(
          kOperators, [&](const Operator& op) { return rest_.starts_with(op.token); });
      if (next == std::end(kOperators) || next->precedence < lowest_precedence) return left;
      expect(next->token);
      left = combine(next->code, {left, binary(next->precedence + 1)});
    }
  }

  int64_t unary() {
    return nested([&] {
      if (accept("+")) return unary();
      if (accept("-")) return combine(Code::subtract, {constant(0), unary()});
      if (accept("!")) return combine(Code::equal, {constant(0), unary()});
      if (accept("~")) return combine(Code::bit_xor, {constant(-1), unary()});
      if (!accept("(")) return word();
      const int64_t inner = conditional();
      expect(")");
      return inner;
    });
  }

  int64_t word() {
    const std::string_view text(rest_.begin(), std::ranges::find_if_not(rest_, is_name_letter));
    if (rest_.starts_with('<') && rest_.find('>') != std::string_view::npos) {
      target_.fail(
          fmt::format("{} is a placeholder; replace it", rest_.substr(0, rest_.find('>') + 1)));
    }
    if (text.empty()) unexpected("a number or a name");
    rest_.remove_prefix(text.size());
    if (std::isdigit(static_cast<unsigned char>(text[0])) != 0) return number(text);
    if (const auto found = scope_.slots.find(text); found != scope_.slots.end()) {
      return add({Code::variable, {int64_t(found->second)}, SlotSet().set(found->second)});
    }
    if (const auto found = scope_.named_expressions.find(text);
        found != scope_.named_expressions.end()) {
      return whole(found->second);
    }
    for (const auto& [function, code] : kFunctions) {
      if (text != function) continue;
      expect("(");
      const int64_t first = conditional();
      expect(",");
      const int64_t second = conditional();
      expect(")");
      return combine(code, {first, second});
    }
    std::vector<std::string_view> known;
    for (const auto& entry : scope_.slots) known.push_back(entry.first);
    for (const auto& entry : scope_.named_expressions) known.push_back(entry.first);
    target_.fail(fmt::format("unknown name '{}'; known here: {}", text, fmt::join(known, ", ")));
  }

  int64_t number(std::string_view text) {
    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    const char* const last = text.data() + text.size();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data() + (hex ? 2 : 0), last, value,
                                              hex              ? 16
                                              : text[0] == '0' ? 8
                                                               : 10);
    if (error == std::errc::result_out_of_range) target_.fail("overflow");
    if (error != std::errc() || end != last) target_.fail(fmt::format("bad number '{}'", text));
    return constant(value);
  }

  Expression& target_;
  const Scope& scope_;
  std::string_view rest_;
  int depth_ = 0;
};

Expression::Expression(std::string text, const Scope& scope, std::string where)
    : text_(std::move(text)), where_(std::move(where)) {
  root_ = Parser(*this, scope).whole(text_);
  if (slots().none()) std::ignore = evaluate({});
}

Variables variables_of(const Sizes& sizes) {
  Variables variables = {};
  std::ranges::copy(sizes, variables.begin());
  for (size_t i = 0; i < kMaxOperands; ++i) {
    std::fill_n(&variables[repeat_slot(i, 0)], kStackAxes, 1);
    std::fill_n(&variables[stack_stride_slot(i, 0)], kStackAxes, kPacked);
  }
  return variables;
}

bool are_constant(const std::vector<Expression>& expressions) {
  return std::ranges::all_of(expressions, [](const Expression& e) { return e.slots().none(); });
}

void Expression::fail(std::string_view problem) const {
  throw Error(fmt::format("{}: in \"{}\": {}", where_, fitted(text_, 80), problem));
}

int64_t Expression::evaluate(const Variables& variables) const {
  const char* fault = nullptr;
  const int64_t value = value_of(root_, variables, fault);
  if (fault != nullptr) fail(fault);
  return value;
}

size_t Expression::size_from(int64_t least, const Variables& variables) const {
  const int64_t value = evaluate(variables);
  if (value < least || value > int64_t{1} << 48) {
    fail(fmt::format("the value {} is not between {} and 2^48", value, least));
  }
  return value;
}

bool Expression::holds(const Variables& variables) const {
  const char* fault = nullptr;
  return value_of(root_, variables, fault) != 0 && fault == nullptr;
}

std::vector<Expression> Expression::conjuncts() const {
  std::vector<Expression> parts;
  for (std::vector<size_t> pending{root_}; !pending.empty();) {
    const size_t next = pending.back();
    pending.pop_back();
    if (const Node& node = nodes_[next]; node.code == Code::logical_and) {
      pending.insert(pending.end(), {size_t(node.operands[1]), size_t(node.operands[0])});
    } else {
      parts.emplace_back(*this).root_ = next;
    }
  }
  return parts;
}

Expression Expression::with(size_t slot, int64_t value) const {
  Expression result = *this;
  for (Node& node : result.nodes_) {
    if (node.code == Code::variable && node.slots[slot]) node = {Code::constant, {value}, {}};
    node.slots.reset(slot);
  }
  return result;
}

bool Expression::is_scalar(size_t node) const {
  return nodes_[node].code == Code::variable && size_t(nodes_[node].operands[0]) >= kAlphaSlot;
}

int64_t Expression::value_of(size_t node, const Variables& variables, const char*& fault) const {
  const Code code = nodes_[node].code;
  const auto& operands = nodes_[node].operands;
  if (code == Code::constant) return operands[0];
  if (code == Code::variable) return variables[operands[0]];

  const auto operand = [&](size_t i) { return value_of(operands[i], variables, fault); };
  int64_t x = operand(0);
  if (code == Code::choose) return operand(x != 0 ? 1 : 2);
  if (code == Code::logical_or) return x != 0 || operand(1) != 0;
  if (code == Code::logical_and) return x != 0 && operand(1) != 0;

  int64_t y = operand(1);
  if (is_scalar(operands[0]) || is_scalar(operands[1])) {
    // Only their order counts.
    const auto real = [&](size_t i, int64_t value) {
      return is_scalar(operands[i]) ? std::bit_cast<float>(uint32_t(value)) : double(value);
    };
    const double difference = real(0, x) - real(1, y);
    x = int64_t{difference > 0};
    y = int64_t{difference < 0};
  }
  const auto undefined = [&](const char* cause) {
    if (fault == nullptr) fault = cause;
    return int64_t{0};
  };
  using Wide = __int128;
  const auto checked = [&](Wide value) {
    return value == int64_t(value) ? int64_t(value) : undefined("overflow");
  };
  if (code >= Code::divide && code <= Code::roundup) {
    if (y == 0) return undefined("division by zero");
    if (y == -1 && x == std::numeric_limits<int64_t>::min()) return undefined("overflow");
  }
  if ((code == Code::shift_left || code == Code::shift_right) && (y < 0 || y > 63)) {
    return undefined("overflow: a shift outside 0 to 63");
  }
  const auto ceiling = [&] { return x / y + int64_t{x % y != 0 && (x < 0) == (y < 0)}; };
  // clang-format off
  switch (code) {
    case Code::bit_or:      return x | y;
    case Code::bit_xor:     return x ^ y;
    case Code::bit_and:     return x & y;
    case Code::equal:       return x == y;
    case Code::unequal:     return x != y;
    case Code::less:        return x < y;
    case Code::at_most:     return x <= y;
    case Code::greater:     return x > y;
    case Code::at_least:    return x >= y;
    case Code::shift_left:  return checked(Wide{x} << y);
    case Code::shift_right: return x >> y;
    case Code::add:         return checked(Wide{x} + y);
    case Code::subtract:    return checked(Wide{x} - y);
    case Code::multiply:    return checked(Wide{x} * y);
    case Code::divide:      return x / y;
    case Code::remainder:   return x % y;
    case Code::ceildiv:     return ceiling();
    case Code::roundup:     return checked(Wide{ceiling()} * y);
    case Code::min:         return std::min(x, y);
    default:                return std::max(x, y);
  }
  // clang-format on
}

}  // namespace ulpscope
