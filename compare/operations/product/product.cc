#include "ulpscope/compare/operations/product/product.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/verdict/finding.h"

namespace ulpscope {
namespace {

// Leading axes line up from the last, as in NumPy. Where the factors differ, the shorter one
// repeats. With one B for all, A's matrices just count as its rows, unless a bias goes by those.
Stack stack_of(const Operands& operands) {
  const Shape &a = operands.tensors[0].shape, &b = operands.tensors[1].shape;
  Stack stack;
  const Shape& bias = operands.tensors[2].shape;
  const bool rows_matter = operands.op->is_stacked && bias.size() == 2 && bias[0] > 1;
  if (b.size() <= 2 && !rows_matter) return stack;
  const size_t rank = std::max(a.size(), b.size());
  for (size_t from_end = rank; from_end > 2; --from_end) {
    const auto length = [&](const Shape& shape) {
      return from_end > shape.size() ? 1 : shape[shape.size() - from_end];
    };
    const size_t least =
        from_end - 2 > kStackAxes ? 1 : operands.least_stack[kStackAxes + 2 - from_end];
    const size_t size = std::max({length(a), length(b), least});
    if (size % length(a) != 0 || size % length(b) != 0) {
      throw Error(
          fmt::format("{} and {}: of two leading axes that line up, one must divide the other",
                      describe_shape(operands, 0), describe_shape(operands, 1)));
    }
    stack.axes.push_back({size, {size / length(a), size / length(b)}});
  }
  return stack;
}

Sizes product_sizes(const Operands& operands) {
  const Op op = operands.op;
  const auto& [a, b, bias, c] = operands.tensors;
  const auto describe = [&](size_t i) { return describe_shape(operands, i); };
  if (a.shape.empty()) throw Error(describe(0) + ", but must be a matrix");
  if (b.shape.size() < 2 || (b.shape.size() > 2 && !op->is_stacked)) {
    throw Error(describe(1) + ", but must be a matrix");
  }
  const Stack stack = stack_of(operands);
  const bool transposes = transposes_b(op);
  const size_t m = a.matrix().rows / stack.count(0), k = a.shape.back();
  const size_t n = b.shape.rbegin()[transposes ? 1 : 0];
  if (b.shape.rbegin()[transposes ? 0 : 1] != k) {
    const char* const hint = transposes ? "; as it is, it would fit as gemm's b"
                                        : "; as it is, it would fit as fully_connected's weights";
    throw Error(fmt::format("{}, but must have {} {}, since {}{}", describe(1), k,
                            transposes ? "columns" : "rows", describe(0),
                            n == k && stack.axes.empty() ? hint : ""));
  }
  const auto require_shape = [&](size_t i, const Shape& wanted) {
    if (operands.tensors[i].empty() || has_shape(operands.tensors[i], wanted)) return;
    throw Error(fmt::format("{}, but must be ({}), since {} and {}", describe(i),
                            fmt::join(wanted, ", "), describe(0), describe(1)));
  };
  if (bias.shape != Shape{m, 1}) require_shape(2, {n});
  Shape whole = stack.shape();
  whole.insert(whole.end(), {m, n});
  require_shape(3, whole);
  const size_t heads = stack.axes.size() > 1 ? stack.axes.back().size : 1;
  return make_sizes(
      {int64_t(m), int64_t(n), int64_t(k), int64_t(stack.count() / heads), int64_t(heads)});
}

Product product_of(const Operands& operands) {
  const auto& [a, b, bias, c] = operands.tensors;
  return {a.matrix(),          transposes_b(operands.op) ? b.matrix().transposed() : b.matrix(),
          c.matrix(),          operands.alpha,
          operands.beta,       bias.matrix(),
          operands.activation, stack_of(operands)};
}

Behaviour behaviour_timing(std::vector<Sizes> timed) {
  return {.sizes = product_sizes,
          .reference = [](const Operands& operands, pthreadpool_t pool,
                          Flush flush) { return multiply(product_of(operands), pool, flush); },
          .product = product_of,
          .input = product_input,
          .shapes = product_shapes,
          .drafts = product_drafts,
          .design = product_design(),
          .timed = std::move(timed),
          .cause = find_product_cause};
}

}  // namespace

Operation gemm_operation() {
  std::vector<Sizes> squares;
  for (int64_t size = 64; size <= 4096; size *= 2) {
    squares.push_back(make_sizes({size, size, size}));
  }
  static const Behaviour kBehaviour = behaviour_timing(squares);
  return {.name = "gemm",
          .sizes = {"m", "n", "k", "batch", "heads"},
          .operands = {"a", "b", "bias", "c"},
          .axes = {{"m", "k"}, {"k", "n"}, {"n"}, {"m", "n"}},
          .aliases = {"alpha argalpha", "beta argbeta", "m rows ksizem sizem",
                      "n cols columns ksizen sizen", "k depth inner ksizek sizek",
                      "batch batchsize batchcount batches", "heads numheads nheads", "bias biases",
                      "c dst out output result"},
          .has_scalars = true,
          .is_stacked = true,
          .bias = 2,
          .behaviour = &kBehaviour};
}

Operation fully_connected_operation() {
  static const Behaviour kBehaviour = behaviour_timing(
      {make_sizes({1, 4096, 4096}), make_sizes({8, 4096, 4096}), make_sizes({64, 4096, 4096})});
  return {
      .name = "fully_connected",
      .sizes = {"batch", "outputs", "inputs"},
      .operands = {"input", "weights", "bias", "output"},
      .axes = {{"batch", "inputs"}, {"outputs", "inputs"}, {"outputs"}, {"batch", "outputs"}},
      .spoken = {0, 2, 1},
      .aliases = {"batch m batchsize batches", "inputs k infeatures inputchannels inputsize insize",
                  "outputs n outfeatures outputchannels outputsize outsize", "bias biases b"},
      .bias = 2,
      .behaviour = &kBehaviour};
}

}  // namespace ulpscope
