// What an implementation says it computes, and which cases it takes. Suites and the verdict know
// nothing else of it. docs/kernel-files.md gives the meaning of each field.
#pragma once

#include <vector>

#include "ulpscope/base/activation.h"
#include "ulpscope/base/claim.h"
#include "ulpscope/base/operation.h"
#include "ulpscope/base/quantisation.h"

namespace ulpscope {

struct OperandSpec {
  Type type = Type::f32;
  bool column_major = false;
  bool image = false;
  bool zero_padding = false;
  bool zero_init = false;
  bool image1d = false;  // It lies as in a buffer, and is read or written four elements at a time.
  std::vector<Expression> blocked;  // Empty, or a blocked layout's `index` and `count`.
  std::optional<Quantisation> quantisation = {};  // Then `type` is that of its values.
  bool is_passed = true;                          // Blocks need not be, where their fields are.

  [[nodiscard]] Type stored_type() const { return quantisation ? quantisation->codes : type; }
  // k, its offset and its strides are multiples of this.
  [[nodiscard]] size_t unit() const { return quantisation ? quantisation->unit() : 1; }
  // So many elements take a byte, on average.
  [[nodiscard]] double density() const;
};

// A further buffer of a quantised factor: one field of its blocks, its scales or its zeros.
struct Field {
  size_t operand;
  std::string_view name;
  OperandSpec spec;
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
  std::vector<Field> fields = {};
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

  // Buffers are numbered: the operands, and then the fields.
  [[nodiscard]] size_t buffers() const { return operands.size() + fields.size(); }
  [[nodiscard]] const Field* field(size_t buffer) const {
    return buffer < operands.size() ? nullptr : &fields[buffer - operands.size()];
  }
  [[nodiscard]] const OperandSpec& spec(size_t buffer) const {
    return buffer < operands.size() ? operands[buffer] : field(buffer)->spec;
  }
  [[nodiscard]] bool stages(size_t buffer) const { return uses(buffer) && spec(buffer).is_passed; }
  // Such as "weights" or "weights.qs".
  [[nodiscard]] std::string buffer_name(size_t buffer) const;
};

// Makes a factor quantised, and adds its fields. Scales and zeros have the factor's layout, and
// blocks the one in which k runs through memory; k, offsets and strides must then be whole blocks.
// Throws an Error if the form or the operand is unfit.
void quantise(Contract& contract, size_t operand, const Quantisation& form);

// Throws an Error unless the operands' types and layouts fit the operation and each other.
void require_operands_fit(const Contract& contract);

// Its claim, or the mode of an operation that does not round.
std::string describe(const Contract& contract);

}  // namespace ulpscope
