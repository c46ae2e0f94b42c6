#include "ulpscope/compare/verdict/location.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "ulpscope/base/sizes.h"

namespace ulpscope {
namespace {

constexpr size_t kLargestTile = 256;

// `hit` says which positions along one axis hold a wrong element.
Extent extent_along(const std::vector<bool>& hit) {
  std::vector<size_t> lines;
  for (size_t i = 0; i < hit.size(); ++i) {
    if (hit[i]) lines.push_back(i);
  }
  const size_t size = hit.size(), first = lines.front(), last = lines.back();
  if (lines.size() == size) return {};
  if (first + 1 == size) return {Place::last};
  if (last == 0) return {Place::first};
  if (first == last) return {Place::one, first};
  if (first + lines.size() == size) {
    const size_t tile = std::bit_ceil(size - first + 1);
    return {first % tile == 0 && tile <= kLargestTile ? Place::edge_tile : Place::from, first};
  }
  if (last + 1 == lines.size() && lines.size() * 2 <= size) return {Place::head, 0, lines.size()};
  size_t period = 0;
  for (const size_t line : lines) period = std::gcd(period, line - first);
  if (period < 2 || first >= period || last + period < size) return {};
  const bool at_edge =
      period > 2 && std::has_single_bit(period) && (first == 0 || first + 1 == period);
  return {at_edge ? Place::tile_edge : Place::periodic, first, period};
}

// Wrong elements along both the bottom and the right edge.
Pattern border_of(std::span<const size_t> wrong, size_t m, size_t n) {
  const auto all_past = [&](size_t row, size_t col) {
    return std::ranges::all_of(wrong, [&](size_t i) { return i / n >= row || i % n >= col; });
  };
  if (std::min(m, n) < 3 || wrong.size() < std::min(m, n)) return {};
  if (all_past(m - 1, n - 1)) return {{Place::border}};
  for (size_t tile = 2; tile <= std::min({m, n, kLargestTile}); tile *= 2) {
    if (all_past(m / tile * tile, n / tile * tile)) return {{Place::edge_tiles, 0, tile}};
  }
  return {};
}

}  // namespace

std::vector<size_t> coordinates(size_t index, const Shape& shape) {
  std::vector<size_t> result(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    result[axis] = index % shape[axis];
  }
  return result;
}

std::vector<size_t> witnesses_among(std::span<const size_t> wrong) {
  const size_t count = std::min<size_t>(wrong.size(), 11);
  std::vector<size_t> chosen(count);
  for (size_t i = 0; i < count; ++i) chosen[i] = wrong[(2 * i + 1) * wrong.size() / (2 * count)];
  return chosen;
}

Pattern find_pattern(std::span<const size_t> wrong, const Shape& shape) {
  const size_t total = element_count(shape);
  if (wrong.size() == total) return {};
  if (wrong.size() == 1 && std::ranges::count(shape, total) == 0) {
    return {{wrong[0] + 1 == total ? Place::last_element
             : wrong[0] == 0       ? Place::first_element
                                   : Place::one_element}};
  }
  Pattern pattern;
  size_t region = 1;
  for (size_t axis = 0, stride = total; axis < shape.size(); ++axis) {
    stride /= shape[axis];
    std::vector<bool> hit(shape[axis]);
    for (const size_t index : wrong) hit[index / stride % shape[axis]] = true;
    region *= std::count(hit.begin(), hit.end(), true);
    pattern.push_back(extent_along(hit));
  }
  const bool narrows =
      std::ranges::count(pattern, Place::anywhere, &Extent::place) < std::ssize(pattern);
  // A few scattered errors can fall into any pattern.
  if (narrows && 3 * wrong.size() >= 2 * region) return pattern;
  return shape.size() == 2 ? border_of(wrong, shape[0], shape[1]) : Pattern{};
}

std::vector<std::string> location_map(std::span<const size_t> wrong, size_t rows, size_t cols) {
  constexpr size_t kSide = 24;
  const size_t height = std::min(rows, kSide), width = std::min(cols, kSide);
  std::vector<size_t> counts(height * width);
  for (const size_t i : wrong) ++counts[i / cols * height / rows * width + i % cols * width / cols];
  // How many of `size` lines fall into region `i` of `regions`.
  const auto extent = [](size_t i, size_t regions, size_t size) {
    return ceil_div((i + 1) * size, regions) - ceil_div(i * size, regions);
  };
  std::vector<std::string> map(height);
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x) {
      const size_t area = extent(y, height, rows) * extent(x, width, cols);
      map[y] += char('0' + ceil_div(9 * counts[y * width + x], area));
    }
  }
  return map;
}

}  // namespace ulpscope
