#include "ulpscope/base/type.h"

#include <fmt/format.h>

#include "ulpscope/base/error.h"

namespace ulpscope {

Names names_of(Type) {
  static constexpr std::string_view kNames[] = {"f32", "f16", "f16alt", "bf16", "i32", "u1",
                                                "u2",  "u4",  "u8",     "u16",  "f64"};
  return kNames;
}

void require_operand_type(Type type) {
  if (type == Type::f64) {
    throw Error("f64 is not supported: a reference that sums in fp64 cannot judge fp64 arithmetic");
  }
}

void require_same_kind(Type first, Type second) {
  if (is_integer(first) != is_integer(second)) {
    throw Error(fmt::format("integer and floating-point operands cannot be mixed: {} and {}",
                            name(first), name(second)));
  }
}

Type parse_operand_type(std::string_view text) {
  if (text == name(Type::f64)) require_operand_type(Type::f64);
  const Names all = names_of(Type{});
  return static_cast<Type>(index_of(all.first(all.size() - 1), text, "type"));
}

}  // namespace ulpscope
