#include "ulpscope/gpu/device.h"

#include <algorithm>
#include <cstdint>

#include "ulpscope/base/text.h"

namespace ulpscope {

bool Device::has_extension(std::string_view extension) const {
  if (extension == "cles_khr_int64" && !is_embedded) return true;
  if (extension.starts_with("sm_")) {
    return compute_capability >= parse_number<size_t>(extension.substr(3)).value_or(SIZE_MAX);
  }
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
