// Enumerations that users spell out. Each has a `names_of` overload, found by argument-dependent
// lookup, that lists its names in the order of its values.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace ulpscope {

using Names = std::span<const std::string_view>;

// The position of `text` in `names`. Throws an Error that lists the choices for `what`.
size_t index_of(Names names, std::string_view text, std::string_view what);

template <class Enum>
std::string_view name(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

template <class Enum>
Enum parse_name(std::string_view text, std::string_view what) {
  return static_cast<Enum>(index_of(names_of(Enum{}), text, what));
}

}  // namespace ulpscope
