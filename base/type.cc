#include "ulpscope/base/type.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "ulpscope/base/error.h"

namespace ulpscope {

Names names_of(Type) {
  static constexpr auto kNames = [] {
    std::array<std::string_view, std::size(kEncodings)> names;
    std::ranges::transform(kEncodings, names.begin(), &Encoding::name);
    return names;
  }();
  return kNames;
}

void require_operand_type(Type type) {
  if (type == Type::f64) {
    throw Error("f64 is not supported: a reference that sums in fp64 cannot judge fp64 arithmetic");
  }
  if (is_block(type)) throw Error(fmt::format("only a product's factors can be {}", name(type)));
}

void require_same_kind(Type first, Type second) {
  if (is_integer(first) != is_integer(second)) {
    throw Error(
        fmt::format("integer and floating-point operands cannot be mixed: {} and {}; integer codes "
                    "need a scale",
                    name(first), name(second)));
  }
}

Type parse_operand_type(std::string_view text) {
  if (text == name(Type::f64)) require_operand_type(Type::f64);
  std::vector<std::string_view> usable;
  std::ranges::remove_copy(names_of(Type{}), std::back_inserter(usable), name(Type::f64));
  return parse_name<Type>(usable[index_of(usable, text, "type")], "type");
}

}  // namespace ulpscope
