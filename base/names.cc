#include "ulpscope/base/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/error.h"

namespace ulpscope {

size_t index_of(Names names, std::string_view text, std::string_view what) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    throw Error(fmt::format("unknown {} '{}'; choose from {}", what, text, fmt::join(names, ", ")));
  }
  return found - names.begin();
}

}  // namespace ulpscope
