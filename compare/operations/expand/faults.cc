// The faults of an expand.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/compare/operations/expand/expand.h"
#include "ulpscope/compare/verdict/location.h"
#include "ulpscope/reference/format.h"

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
      return {Fault::wrong_mode,
              {mode_of(operands) == ExpandMode::tile ? "repeat" : "tile",
               std::string(operands.op->modes[operands.mode])}};
    }
  }
  const auto all = [&](auto fits) {
    return std::ranges::all_of(chosen, [&](size_t i) {
      return fits(decode(got.type, bits(got, i)), decode(input.type, bits(input, source(i, 0))));
    });
  };
  const double normal = is_integer(got.type) ? 0 : format_of(got.type).min_normal();
  const bool has_fractions = !all([](double, double y) { return y == std::floor(y); });
  const std::pair<Cause, bool> known[] = {
      {{Fault::bits_changed},
       all([](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); })},
      {{Fault::flushed}, all([&](double x, double y) { return x == 0 && std::abs(y) < normal; })},
      {{Fault::zeros}, all([](double x, double) { return x == 0; })},
      {{Fault::read_outside, {"the input"}}, all([](double x, double) { return std::isnan(x); })},
      {{Fault::low_bits_lost}, has_fractions && all([](double x, double y) {
                                 return std::abs(x - y) <= std::abs(y) / 1024;
                               })}};
  for (const auto& [cause, fits] : known) {
    if (fits) return cause;
  }
  size_t found = 0;
  while (found < input.count() && bits(input, found) != bits(got, wrong[0])) ++found;
  if (found == input.count()) return {};
  const auto place = [](size_t index, const Tensor& tensor) {
    return fmt::format("{}", fmt::join(coordinates(index, tensor.shape), ", "));
  };
  return {Fault::wrong_element,
          {place(wrong[0], got), place(found, input), place(source(wrong[0], 0), input)}};
}

}  // namespace ulpscope
