// The faults of an expand.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/operations/expand/expand.h"
#include "ulpscope/compare/verdict/cause.h"
#include "ulpscope/compare/verdict/location.h"

namespace ulpscope {

Cause find_expand_cause(const Problem& problem, const Bound* /*bound*/, const Tensor& got,
                        std::span<const size_t> wrong) {
  const Operands& operands = problem.operands;
  const Tensor& input = operands.tensors[0];
  const std::vector<size_t> chosen = witnesses_among(wrong);
  const auto bits = [](const Tensor& tensor, size_t i) {
    return load_bits(tensor.data(), tensor.type, i);
  };
  // Where an output comes from if the axes in the mask `swapped` take the other mode.
  const auto source = [&](size_t index, unsigned swapped) {
    const std::vector<size_t> at = coordinates(index, got.shape);
    size_t from = 0;
    for (size_t axis = 0; axis < 4; ++axis) {
      const bool tiles = (mode_of(operands) == ExpandMode::tile) != ((swapped >> axis & 1) != 0);
      const size_t size = input.shape[axis];
      from = from * size + (tiles ? at[axis] % size : at[axis] / operands.times[axis]);
    }
    return from;
  };
  for (unsigned swapped = 15; swapped != 0; --swapped) {
    const auto fits = [&](size_t i) { return bits(got, i) == bits(input, source(i, swapped)); };
    if (std::ranges::all_of(chosen, fits)) {
      return {fmt::format("{} where {} was claimed",
                          mode_of(operands) == ExpandMode::tile ? "repeat" : "tile",
                          operands.op->modes[operands.mode])};
    }
  }
  const auto all = [&](auto fits) {
    return std::ranges::all_of(chosen, [&](size_t i) {
      return fits(decode(got.type, bits(got, i)), decode(input.type, bits(input, source(i, 0))));
    });
  };
  if (all([](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); })) {
    return {"arithmetic changes the sign of a zero or the bits of a NaN"};
  }
  const double normal = is_integer(got.type) ? 0 : format_of(got.type).min_normal();
  if (all([&](double x, double y) { return x == 0 && std::abs(y) < normal; })) {
    return {"subnormals are flushed to zero"};
  }
  if (all([](double x, double) { return x == 0; })) return {"the outputs are zero"};
  if (all([](double x, double) { return std::isnan(x); })) {
    return {"memory outside the input is read"};
  }
  if (!is_integer(got.type) &&
      all([](double x, double y) { return std::abs(x - y) <= std::abs(y) / 1024; }) &&
      !all([](double, double y) { return y == std::floor(y); })) {
    return {"values lose their low bits"};
  }
  size_t found = 0;
  while (found < input.count() && bits(input, found) != bits(got, wrong[0])) ++found;
  if (found == input.count()) return {};
  return {fmt::format("the wrong element is copied: output [{}] holds input [{}], not [{}]",
                      fmt::join(coordinates(wrong[0], got.shape), ", "),
                      fmt::join(coordinates(found, input.shape), ", "),
                      fmt::join(coordinates(source(wrong[0], 0), input.shape), ", "))};
}

}  // namespace ulpscope
