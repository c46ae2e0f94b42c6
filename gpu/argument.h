// Kernel arguments: what a kernel file asks for, what a compiled kernel takes, and what is passed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ulpscope/base/error.h"
#include "ulpscope/base/expression.h"

namespace ulpscope {

enum class ArgumentKind { memory, null, sampler, local, value, alpha, beta };

// One of OpenCL C's scalar or vector types.
struct ValueType {
  size_t bytes = 0;  // Of one lane. Zero if the name is not such a type.
  size_t lanes = 1;
  bool is_float = false;
  bool is_signed = true;
};
ValueType value_type(std::string_view name);

struct ArgumentSpec {
  std::string text, where;
  ArgumentKind kind = ArgumentKind::value;
  size_t memory = 0;  // The contract's buffers are numbered first, then scratch ones.
  ValueType type;
  std::vector<Expression> values;  // One a lane, or the bytes of local memory.
  std::optional<double> real;      // In their place, for a constant such as "float: 0.5".
};

// `memories` names the contract's buffers and then the scratch buffers.
ArgumentSpec parse_argument(std::string_view text, std::span<const std::string> memories,
                            const Scope& scope, const std::string& where);

enum class AddressSpace { value, global, constant, local };

struct Parameter {
  std::string name;
  std::string type;  // Empty if the driver does not say. For a number, never a typedef.
  AddressSpace space = AddressSpace::value;
};

enum class Storage { buffer, image, image1d };

// Throws an Error with file and line if the argument cannot be passed as this parameter.
// With `whole_scalars`, alpha and beta may be passed as integers.
void require_fit(const ArgumentSpec& argument, Storage storage, bool whole_scalars,
                 const Parameter& parameter);

// alpha and beta have become values here.
struct Argument {
  ArgumentKind kind = ArgumentKind::value;
  size_t number = 0;  // Which memory, or how many bytes of local memory.
  std::vector<uint8_t> bytes;
  bool as_image1d = false;  // A buffer, seen as an image.
};

// A case with a size, an offset, a stride or a scalar that is too large for an argument's type. It
// is a skip.
class CannotPass : public Error {
 public:
  using Error::Error;
};

// The value that alpha or beta has once it is in the parameter's type. May throw CannotPass.
float as_passed(float scalar, const Parameter& parameter);

// Throws CannotPass, or an Error with file and line for a value that makes no sense.
Argument evaluate(const ArgumentSpec& argument, const Parameter& parameter,
                  const Variables& variables, float alpha, float beta);

}  // namespace ulpscope
