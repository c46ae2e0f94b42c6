// What an implementation says it computes, and which cases it takes. Suites and the verdict know
// nothing else of it. docs/kernel-files.md gives the meaning of each field.
#pragma once

#include <vector>

#include "ulpscope/base/activation.h"
#include "ulpscope/base/claim.h"
#include "ulpscope/base/operation.h"
#include "ulpscope/base/type.h"

namespace ulpscope {

struct OperandSpec {
  Type type = Type::f32;
  bool column_major = false;
  bool image = false;
  bool zero_padding = false;
  bool zero_init = false;
  bool image1d = false;  // It lies as in a buffer, and is read or written four elements at a time.
  std::vector<Expression> blocked;  // Empty, or a blocked layout's `index` and `count`.
};

// alpha or beta.
struct Scalar {
  bool swept = false;  // Whether the kernel takes it as an argument, with any value.
  float value = 0;     // Its value where a case gives none.
};

struct Contract {
  Op op = nullptr;
  size_t mode = 0;  // Among the operation's.
  std::vector<OperandSpec> operands;
  Claim claim;
  Scalar alpha{false, 1}, beta{false, 0};
  bool has_bias = false;
  bool bias_by_row = false;  // It has a value for each row of the output, not each column.
  Activation activation;
  std::vector<Expression> requirements;
  SlotSet mentioned;                   // The variables that it takes any value of.
  std::vector<Expression> regions;     // Conditions under which it takes another path.
  bool compiles_for_shapes = false;    // Each new shape of the output may cost it a compilation.
  std::vector<Expression> build_keys;  // Each new set of their values costs it a build.

  [[nodiscard]] bool uses(size_t operand) const { return has_bias || op->bias != operand; }
};

// Throws an Error unless the operands' types and layouts fit the operation and each other.
void require_operands_fit(const Contract& contract);

// Its claim, or the mode of an operation that does not round.
std::string describe(const Contract& contract);

}  // namespace ulpscope
