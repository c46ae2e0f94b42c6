// The integer expressions of kernel files: C's operators on 64 bits, with ceildiv, roundup, min and
// max. Overflow and division by zero are errors, not undefined.
#pragma once

#include <array>
#include <bit>
#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/base/sizes.h"

namespace ulpscope {

// Where each variable's value is kept. An operation's sizes come first.
constexpr size_t offset_slot(size_t operand) { return kMaxSizes + operand; }
constexpr size_t stride_slot(size_t operand) { return kMaxSizes + kMaxOperands + operand; }
constexpr size_t kComputeUnitsSlot = kMaxSizes + 2 * kMaxOperands;
constexpr size_t repeat_slot(size_t operand, size_t axis) {
  return kComputeUnitsSlot + 1 + 2 * kStackAxes * operand + axis;
}
constexpr size_t stack_stride_slot(size_t operand, size_t axis) {
  return repeat_slot(operand, axis) + kStackAxes;
}
constexpr size_t kRowSlot = repeat_slot(kMaxOperands, 0);
constexpr size_t kColSlot = kRowSlot + 1;
// These two hold a `scalar_variable`, which an expression can compare but not compute with.
constexpr size_t kAlphaSlot = kColSlot + 1, kBetaSlot = kAlphaSlot + 1;
constexpr size_t kSlotCount = kBetaSlot + 1;

using Variables = std::array<int64_t, kSlotCount>;
using SlotSet = std::bitset<kSlotCount>;

// With no offsets and no repeats, and with matrices packed.
Variables variables_of(const Sizes& sizes);

// The bits of a float, which are zero if it is.
inline int64_t scalar_variable(float value) {
  return value == 0 ? 0 : std::bit_cast<uint32_t>(value);
}

// The names that an expression may use.
struct Scope {
  std::map<std::string, size_t, std::less<>> slots;
  std::map<std::string, std::string, std::less<>> named_expressions;
};

class Expression {
 public:
  // `where` is "FILE:LINE", and starts every Error that parsing or evaluating throws.
  Expression(std::string text, const Scope& scope, std::string where);

  [[nodiscard]] int64_t evaluate(const Variables& variables) const;

  // A count or a position: from `least` to 2^48, or else an Error.
  [[nodiscard]] size_t size_from(int64_t least, const Variables& variables) const;

  // Whether it evaluates, and not to zero.
  [[nodiscard]] bool holds(const Variables& variables) const;

  // The operands of its outermost `&&` operators, or else itself alone.
  [[nodiscard]] std::vector<Expression> conjuncts() const;

  // With a constant in place of a variable.
  [[nodiscard]] Expression with(size_t slot, int64_t value) const;

  // Whether they are written alike, wherever that is.
  bool operator==(const Expression& other) const {
    return root_ == other.root_ && nodes_ == other.nodes_;
  }

  // The variables that it names.
  [[nodiscard]] SlotSet slots() const { return nodes_[root_].slots; }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  enum class Code : uint8_t;
  class Parser;
  struct Node {
    Code code;
    std::array<int64_t, 3> operands;  // Node numbers, or a constant's value, or a variable's slot.
    SlotSet slots;

    bool operator==(const Node&) const = default;
  };

  [[nodiscard]] bool is_scalar(size_t node) const;

  // Leaves the cause in `fault` if the value is undefined.
  int64_t value_of(size_t node, const Variables& variables, const char*& fault) const;

  std::string text_, where_;
  std::vector<Node> nodes_;
  size_t root_ = 0;
};

bool are_constant(const std::vector<Expression>& expressions);

}  // namespace ulpscope
