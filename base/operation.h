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

// An operation's sizes, in the order of `size_names`. Unused ones are 1. Both products keep rows,
// columns and terms in that order: fully_connected's batch, outputs and inputs are m, n and k.
using Sizes = std::array<int64_t, kMaxSizes>;

// Sizes from the first few, the rest being 1.
Sizes make_sizes(std::initializer_list<int64_t> leading);

Names size_names(Op op);

// The output is last. Only gemm's is also an input, and only fully_connected's bias is optional.
Names operand_names(Op op);
constexpr size_t kBiasOperand = 2;
inline size_t output_operand(Op op) { return operand_names(op).size() - 1; }

Shape operand_shape(Op op, const Sizes& sizes, size_t operand);

// Multiply-adds of a product, or output elements of an expand.
double work(const Sizes& sizes);

}  // namespace ulpscope
