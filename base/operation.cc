#include "ulpscope/base/operation.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace ulpscope {
namespace {

// In the order of Op.
const std::vector<Operation>& operations() {
  static const std::vector<Operation> kAll = {
      {.name = "gemm", .sizes = {"m", "n", "k"}, .operands = {"a", "b", "c"}, .has_scalars = true},
      {.name = "fully_connected",
       .sizes = {"batch", "outputs", "inputs"},
       .operands = {"input", "weights", "bias", "output"},
       .transposes_b = true,
       .has_bias = true},
      {.name = "expand",
       .sizes = {"n", "c", "h", "w", "n_times", "c_times", "h_times", "w_times"},
       .operands = {"input", "output"}},
  };
  return kAll;
}

}  // namespace

const Operation& operation(Op op) { return operations()[static_cast<size_t>(op)]; }

Names names_of(Op) {
  static const auto kNames = [] {
    std::vector<std::string_view> names;
    for (const Operation& each : operations()) names.push_back(each.name);
    return names;
  }();
  return kNames;
}

Names names_of(ExpandMode) {
  static constexpr std::string_view kNames[] = {"tile", "repeat"};
  return kNames;
}

Sizes make_sizes(std::initializer_list<int64_t> leading) {
  Sizes sizes;
  sizes.fill(1);
  std::ranges::copy(leading, sizes.begin());
  return sizes;
}

Shape operand_shape(Op op, const Sizes& sizes, size_t operand) {
  if (op == Op::expand) {
    Shape shape(4);
    for (size_t i = 0; i < 4; ++i) shape[i] = sizes[i] * (operand == 0 ? 1 : sizes[i + 4]);
    return shape;
  }
  const size_t m = sizes[0], n = sizes[1], k = sizes[2];
  if (operand == output_operand(op)) return {m, n};
  if (operand == 0) return {m, k};
  if (operand == kBiasOperand) return {n};
  return operation(op).transposes_b ? Shape{n, k} : Shape{k, n};
}

double work(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

}  // namespace ulpscope
