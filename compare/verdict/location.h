// Where in an output the wrong elements lie. `wrong` holds their row-major indices, in order.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ulpscope/base/operation.h"
#include "ulpscope/compare/verdict/finding.h"

namespace ulpscope {

std::vector<size_t> coordinates(size_t index, const Shape& shape);

// A few, evenly spread.
std::vector<size_t> witnesses_among(std::span<const size_t> wrong);

// `shape` is a matrix's or NCHW.
Pattern find_pattern(std::span<const size_t> wrong, const Shape& shape);

// At most 24 rows of 24 digits. A digit is its region's wrong share in ninths, rounded up.
std::vector<std::string> location_map(std::span<const size_t> wrong, size_t rows, size_t cols);

}  // namespace ulpscope
