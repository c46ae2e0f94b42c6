#include "ulpscope/gpu/device.h"

#include <algorithm>

#include "ulpscope/base/text.h"

namespace ulpscope {

bool Device::has_extension(std::string_view extension) const {
  return std::ranges::count(split(extensions, ' '), extension) != 0;
}

bool Device::matches(std::string_view text) const {
  const auto is = [&](std::string_view word) {
    return text.size() == word.size() && contains_ignoring_case(word, text);
  };
  // The simulator reports every kind.
  return is(kind) || (checks_accesses() && is("gpu")) || contains_ignoring_case(name, text) ||
         contains_ignoring_case(platform, text) ||
         contains_ignoring_case(std::string_view(library).substr(library.rfind('/') + 1), text);
}

}  // namespace ulpscope
