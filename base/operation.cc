#include "ulpscope/base/operation.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace ulpscope {
namespace {

struct Signature {
  std::vector<std::string_view> sizes;
  std::vector<std::string_view> operands;
};

const Signature& signature(Op op) {
  static const Signature kSignatures[] = {
      {{"m", "n", "k"}, {"a", "b", "c"}},
      {{"batch", "outputs", "inputs"}, {"input", "weights", "bias", "output"}},
      {{"n", "c", "h", "w", "n_times", "c_times", "h_times", "w_times"}, {"input", "output"}}};
  return kSignatures[static_cast<size_t>(op)];
}

}  // namespace

Names names_of(Op) {
  static constexpr std::string_view kNames[] = {"gemm", "fully_connected", "expand"};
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

Names size_names(Op op) { return signature(op).sizes; }
Names operand_names(Op op) { return signature(op).operands; }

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
  return op == Op::gemm ? Shape{k, n} : Shape{n, k};
}

double work(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

}  // namespace ulpscope
