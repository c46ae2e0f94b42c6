#include "ulpscope/compare/operations/product/product.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/verdict/cause.h"

namespace ulpscope {
namespace {

Sizes product_sizes(const Operands& operands) {
  const Op op = operands.op;
  const auto& tensors = operands.tensors;
  const auto describe = [&](size_t i) { return describe_shape(operands, i); };
  Sizes sizes = make_sizes({});
  if (tensors[0].shape.empty()) throw Error(describe(0) + ", but must be a matrix");
  if (tensors[1].shape.size() != 2) throw Error(describe(1) + ", but must be a matrix");
  const MatrixView a = tensors[0].matrix();
  sizes[0] = a.rows;
  sizes[1] = tensors[1].shape[transposes_b(op) ? 0 : 1];
  sizes[2] = a.cols;
  if (tensors[1].shape != operand_shape(op, sizes, 1)) {
    const bool transposes = transposes_b(op);
    const char* const hint = transposes ? "; as it is, it would fit as gemm's b"
                                        : "; as it is, it would fit as fully_connected's weights";
    throw Error(fmt::format("{}, but must have {} {}, since {}{}", describe(1), a.cols,
                            transposes ? "columns" : "rows", describe(0),
                            sizes[1] == sizes[2] ? hint : ""));
  }
  if (const Shape wanted = operand_shape(op, sizes, 2);
      !tensors[2].empty() && !has_shape(tensors[2], wanted)) {
    throw Error(fmt::format("{}, but must be ({}), since {} and {}", describe(2),
                            fmt::join(wanted, ", "), describe(0), describe(1)));
  }
  return sizes;
}

Product product_of(const Operands& operands) {
  const auto& [first, second, third, output] = operands.tensors;
  const MatrixView b = transposes_b(operands.op) ? second.matrix().transposed() : second.matrix();
  if (operands.op->bias) return fully_connected(first.matrix(), b.transposed(), third.matrix());
  return {first.matrix(), b, third.matrix(), operands.alpha, operands.beta};
}

Behaviour behaviour_timing(std::vector<Sizes> timed) {
  return {.sizes = product_sizes,
          .reference = [](const Operands& operands, pthreadpool_t pool,
                          Flush flush) { return multiply(product_of(operands), pool, flush); },
          .product = product_of,
          .fill = fill_product,
          .shapes = product_shapes,
          .drafts = product_drafts,
          .timed = std::move(timed),
          .cause = find_product_cause};
}

}  // namespace

Operation gemm_operation() {
  std::vector<Sizes> squares;
  for (int64_t size = 64; size <= 4096; size *= 2)
    squares.push_back(make_sizes({size, size, size}));
  static const Behaviour kBehaviour = behaviour_timing(squares);
  return {.name = "gemm",
          .sizes = {"m", "n", "k"},
          .operands = {"a", "b", "c"},
          .axes = {{"m", "k"}, {"k", "n"}, {"m", "n"}},
          .aliases = {"alpha argalpha", "beta argbeta", "m rows ksizem sizem",
                      "n cols columns ksizen sizen", "k depth inner ksizek sizek"},
          .has_scalars = true,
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
