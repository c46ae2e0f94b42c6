// Text laid out for a terminal of 100 columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ulpscope {

// Three significant digits.
std::string short_number(double value);

// Fills lines with the words of `text`: the first after `lead`, and the rest indented as far.
std::string wrapped(std::string_view lead, std::string_view text);

// At most `width` characters, with the middle left out if need be.
std::string fitted(std::string_view text, size_t width);

// A heading with a count, and the first few lines. Empty if there are none.
std::string listing(std::string_view heading, const std::vector<std::string>& lines,
                    size_t most = 20);

}  // namespace ulpscope
