#include "ulpscope/compare/operations/expand/expand.h"

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/problem/fill.h"
#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/verdict/finding.h"

namespace ulpscope {
namespace {

// Any pattern, with zeros, infinities and subnormals made common. The only NaN has every fraction
// bit set: passing through a float keeps that one on every device, and making it canonical does
// not.
uint32_t special_bits(Type type, Random random) {
  const uint32_t sign = 1U << (bit_width(type) - 1);
  const uint32_t fraction = (1U << (format_of(type).precision - 1)) - 1;
  const uint32_t exponent = (sign - 1) & ~fraction;
  uint32_t bits = random.bits();
  const int32_t kind = random[0].between(0, 15);
  if (kind < 2) bits &= kind == 0 ? sign : sign | fraction;
  if (kind == 2) return (bits & sign) | exponent;
  const bool is_nan = kind == 3 || (bits & exponent) == exponent;
  return is_nan && format_of(type).has_specials ? sign - 1 : bits;
}

Tensor expand_input(const Recipe& recipe, size_t operand, pthreadpool_t pool) {
  const Type type = recipe.types[operand];
  Tensor tensor = make_tensor(type, tensor_shape(recipe, operand));
  const Random random(recipe.seed);
  const bool indexed = recipe.data == Data::index && bit_width(type) >= 16;
  fill_bits(tensor, pool, [&](uint32_t row, uint32_t col, size_t index) -> uint32_t {
    if (is_integer(type)) return indexed ? index + 1 : random[row][col].bits();
    // Numbers from 1 in f32, and distinct normal numbers in a half. Both wrap round at a prime.
    if (indexed && type == Type::f32) return std::bit_cast<uint32_t>(float(index % 16777213 + 1));
    if (indexed) return 0x0400 + index % 29683;
    if (recipe.data == Data::special || recipe.data == Data::subnormal) {
      return special_bits(type, random[row][col]);
    }
    return encode(type, random[row][col].normal());
  });
  return tensor;
}

Sizes expand_sizes(const Operands& operands) {
  const Shape& shape = operands.tensors[0].shape;
  if (shape.size() != 4) throw Error(describe_shape(operands, 0) + ", but must be (n, c, h, w)");
  Sizes sizes = make_sizes({});
  std::ranges::copy(operands.times, std::ranges::copy(shape, sizes.begin()).out);
  return sizes;
}

Tensor expanded(const Operands& operands, pthreadpool_t pool, Flush /*flush*/) {
  return expand(operands.tensors[0], operands.times, mode_of(operands), pool);
}

}  // namespace

Operation expand_operation() {
  static const Behaviour kBehaviour = {
      .sizes = expand_sizes,
      .reference = expanded,
      .input = expand_input,
      .shapes = expand_shapes,
      .drafts = expand_drafts,
      .design = expand_design(),
      .timed = {make_sizes({4, 64, 16, 16, 1, 1, 2, 2}), make_sizes({4, 64, 128, 128, 1, 1, 2, 2})},
      .cause = find_expand_cause};
  return {
      .name = "expand",
      .sizes = {"n", "c", "h", "w", "n_times", "c_times", "h_times", "w_times"},
      .operands = {"input", "output"},
      .axes = {{"n", "c", "h", "w"}, {"n * n_times", "c * c_times", "h * h_times", "w * w_times"}},
      .modes = {"tile", "repeat"},  // In the order of ExpandMode.
      .aliases = {"n batch inn", "c channels inc", "h height inh", "w width inw",
                  "n_times nt tn timesn", "c_times ct tc timesc", "h_times ht th timesh",
                  "w_times wt tw timesw"},
      .copies = true,
      .has_times = true,
      .behaviour = &kBehaviour};
}

}  // namespace ulpscope
