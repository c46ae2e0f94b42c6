// Inputs made from a seed, the same on every machine. A value depends on its position and hardly on
// the shape, so a shrunk case keeps most of its data.
#pragma once

#include <array>
#include <compare>

#include "ulpscope/base/claim.h"
#include "ulpscope/base/quantisation.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/compare/problem/problem.h"

namespace ulpscope {

// All that the inputs depend on. Kernels with equal recipes share one reference result.
struct Recipe {
  Op op = nullptr;
  Sizes sizes = {};
  Data data = Data::normal;
  uint64_t seed = 1;
  float alpha = 1, beta = 0;
  bool has_bias = false;
  size_t mode = 0;
  std::array<Type, kMaxOperands> types = {};
  Claim claim;  // Its rounding plays no part.
  bool bias_by_row = false;
  Activation activation = {};
  // How many of the output's matrices in a row each factor's serves.
  std::array<StackSizes, 2> repeats = {{{1, 1}, {1, 1}}};
  std::array<std::optional<Quantisation>, 2> quantisations = {};  // Of the factors.

  auto operator<=>(const Recipe&) const = default;
  [[nodiscard]] const Quantisation* quantisation(size_t operand) const {
    return operand < quantisations.size() && quantisations[operand] ? &*quantisations[operand]
                                                                    : nullptr;
  }
  [[nodiscard]] Type stored_type(size_t operand) const {
    return quantisation(operand) != nullptr ? quantisation(operand)->codes : types[operand];
  }
};

// A stack's axes come first, unless the case has one matrix. A bias by row is a column.
Shape tensor_shape(const Recipe& recipe, size_t operand);

Operands generate(const Recipe& recipe, pthreadpool_t pool);

// Roughly what the inputs and the reference's answer take.
double problem_bytes(const Recipe& recipe);

}  // namespace ulpscope
