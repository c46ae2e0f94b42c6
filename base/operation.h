// What every layer knows of an operation: the names and shapes of its parts. The rows are in
// compare/operations.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ulpscope/base/expression.h"
#include "ulpscope/base/names.h"

namespace ulpscope {

struct Behaviour;

struct Operation {
  std::string_view name;
  std::vector<std::string_view> sizes;
  std::vector<std::string_view> operands;           // The output is last.
  std::vector<std::vector<std::string_view>> axes;  // Of each operand, as expressions of the sizes.
  std::vector<size_t> spoken;  // The order of the sizes in a case's name, if it is another.
  std::vector<std::string_view> modes;  // Its ways of working, if it has several.
  // What else a kernel's parameter is often called: an argument, then its other names.
  std::vector<std::string_view> aliases;
  bool copies = false;       // It moves bits, so its operands have one type and nothing rounds.
  bool has_times = false;    // Its last four sizes are factors, which no input's shape shows.
  bool has_scalars = false;  // alpha scales the sums, and beta what the output held.
  // Its last sizes are a stack's. Each operand but the bias then holds many arrays of its `axes`.
  bool is_stacked = false;
  std::optional<size_t> bias;            // An operand that may be left out.
  const Behaviour* behaviour = nullptr;  // Its mathematics, which only compare/ knows.

  std::vector<std::vector<Expression>> shapes;  // `axes`, once `compiled`.
};

using Op = const Operation*;
using Operations = std::span<const Operation>;

Operation compiled(Operation row);

// Throws an Error that lists the choices.
Op find_operation(Operations all, std::string_view name);

inline std::string_view name(Op op) { return op->name; }
inline size_t output_operand(Op op) { return op->operands.size() - 1; }
// The inputs that cannot be left out are the first so many operands.
inline size_t needed_inputs(Op op) { return op->bias.value_or(output_operand(op)); }

// Whether a product's factor has k as its last axis.
inline bool has_k_last(Op op, size_t factor) { return op->axes[factor][1] == op->sizes[2]; }

// The sizes before a stack's, which every case and every implementation has.
inline size_t plain_sizes(Op op) { return op->sizes.size() - (op->is_stacked ? kStackAxes : 0); }
inline bool is_stacked(Op op, size_t operand) { return op->is_stacked && op->bias != operand; }

// The output's.
StackSizes stack_sizes(Op op, const Sizes& sizes);

// The operation's sizes, and its operands' offsets, strides and repeats.
Scope scope_of(Op op);

// Of one array of a stack.
Shape operand_shape(Op op, const Sizes& sizes, size_t operand);

}  // namespace ulpscope
