// The operations, and the names of their sizes and operands.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "ulpscope/base/names.h"

namespace ulpscope {

enum class Op { gemm, fully_connected, expand };
Names names_of(Op);

// [a, b] expanded twice is a, b, a, b under `tile` and a, a, b, b under `repeat`.
enum class ExpandMode { tile, repeat };
Names names_of(ExpandMode);

using Shape = std::vector<size_t>;

constexpr size_t kMaxSizes = 8;
constexpr size_t kMaxOperands = 4;

// An operation's sizes, in the order of `size_names`. Unused ones are 1. Products keep rows,
// columns and terms in that order: fully_connected's batch, outputs and inputs are m, n and k.
using Sizes = std::array<int64_t, kMaxSizes>;

// Sizes from the first few, the rest being 1.
Sizes make_sizes(std::initializer_list<int64_t> leading);

// All that the rest of the code knows of a product. Expand is the one operation that is not one.
struct Operation {
  std::string_view name;
  std::vector<std::string_view> sizes;
  std::vector<std::string_view> operands;  // The output is last.
  bool transposes_b = false;               // The second factor is stored n by k.
  bool has_scalars = false;                // alpha scales the sums, and beta what the output held.
  bool has_bias = false;  // Operand kBiasOperand, which is optional, is added to each row.
};
const Operation& operation(Op op);

constexpr size_t kBiasOperand = 2;
inline Names size_names(Op op) { return operation(op).sizes; }
inline Names operand_names(Op op) { return operation(op).operands; }
inline size_t output_operand(Op op) { return operand_names(op).size() - 1; }
inline bool is_bias(Op op, size_t operand) {
  return operation(op).has_bias && operand == kBiasOperand;
}

Shape operand_shape(Op op, const Sizes& sizes, size_t operand);

// Multiply-adds of a product, or output elements of an expand.
double work(const Sizes& sizes);

}  // namespace ulpscope
