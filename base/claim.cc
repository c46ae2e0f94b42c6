#include "ulpscope/base/claim.h"

#include <fmt/format.h>

#include "ulpscope/base/error.h"

namespace ulpscope {

Names names_of(Accumulate) {
  static constexpr std::string_view kNames[] = {"f32", "f16", "i32"};
  return kNames;
}

Names names_of(Rounding) {
  static constexpr std::string_view kNames[] = {"nearest", "truncate"};
  return kNames;
}

Names names_of(Inputs) {
  static constexpr std::string_view kNames[] = {"stored", "f16", "bf16", "tf32"};
  return kNames;
}

void require_accumulator(Accumulate accumulator, Type operands) {
  if ((accumulator == Accumulate::i32) != is_integer(operands)) {
    throw Error("integer operands accumulate in i32, and others in f32 or f16");
  }
}

Accumulate parse_accumulator(std::string_view text, Type operands) {
  if (text == name(Type::f64)) require_operand_type(Type::f64);
  const auto accumulator = parse_name<Accumulate>(text, "accumulator");
  require_accumulator(accumulator, operands);
  return accumulator;
}

std::string describe(const Claim& claim) {
  std::string text = fmt::format("{} sums", name(claim.accumulate));
  if (claim.rounding == Rounding::truncate) text += ", truncated";
  if (claim.inputs != Inputs::stored) text += fmt::format(", inputs as {}", name(claim.inputs));
  return text;
}

}  // namespace ulpscope
