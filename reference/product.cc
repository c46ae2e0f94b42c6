#include "ulpscope/reference/product.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ulpscope/base/error.h"
#include "ulpscope/base/float_mode.h"
#include "ulpscope/reference/engine.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// Calls body(sums, c, bias) on short runs of a block's rows, with C and the bias decoded, or null
// where there is none.
template <class T, class Body>
void for_each_run(const Product& product, T* out, const simd::Block& block, const Body& body) {
  const size_t n = product.b.cols;
  if (product.beta == 0 && !product.has_bias() && block.cols == n) {
    return body(std::span(out + block.row * n, block.rows * n), nullptr, nullptr);
  }
  const MatrixView biases = product.spread_bias();
  for (size_t row = block.row; row < block.row + block.rows; ++row) {
    for (size_t col = block.col; col < block.col + block.cols; col += kRun) {
      const size_t count = std::min(kRun, block.col + block.cols - col);
      T c[kRun], bias[kRun];
      if (product.beta != 0) simd::pack(product.c, {row, col, 1, count}, {c, kRun});
      if (product.has_bias()) simd::pack(biases, {row % biases.rows, col, 1, count}, {bias, kRun});
      body(std::span(out + row * n + col, count), product.beta != 0 ? c : nullptr,
           product.has_bias() ? bias : nullptr);
    }
  }
}

void multiply_floats(Product product, double* out, pthreadpool_t pool, Flush flush) {
  void (*prepare)(std::span<double>) = flush == Flush::yes ? &simd::flush_subnormals : nullptr;
  if (prepare) {
    std::array<double, 2> scalars = {product.alpha, product.beta};
    prepare(scalars);
    product.alpha = scalars[0];
    product.beta = scalars[1];
  }
  const auto finish = [&](const simd::Block& block) {
    for_each_run(product, out, block, [&](std::span<double> sums, double* c, double* bias) {
      if (c && prepare) prepare({c, sums.size()});
      simd::scale_and_add(sums, product.alpha, product.beta, c);
      if (bias && prepare) prepare({bias, sums.size()});
      if (bias) simd::scale_and_add(sums, 1, 1, bias);
      if (product.activation) std::ranges::transform(sums, sums.begin(), product.activation);
    });
  };
  compute<double>({product.a, product.b, out, prepare, std::ref(finish)}, product.stack, pool);
}

void multiply_integers(const Product& product, uint32_t* out, pthreadpool_t pool) {
  const uint32_t alpha = encode(Type::i32, product.alpha), beta = encode(Type::i32, product.beta);
  const auto finish = [&](const simd::Block& block) {
    if (alpha == 1 && beta == 0 && !product.has_bias() && !product.activation) return;
    for_each_run(product, out, block,
                 [&](std::span<uint32_t> sums, const uint32_t* c, const uint32_t* bias) {
                   for (size_t i = 0; i < sums.size(); ++i) {
                     sums[i] = alpha * sums[i] + (c ? beta * c[i] : 0) + (bias ? bias[i] : 0);
                     if (product.activation && int32_t(sums[i]) < 0) sums[i] = 0;
                   }
                 });
  };
  compute<uint32_t>({product.a, product.b, out, nullptr, std::ref(finish)}, product.stack, pool);
}

}  // namespace

Product fully_connected(const MatrixView& input, const MatrixView& weights,
                        const MatrixView& bias) {
  if (input.cols != weights.cols) {
    throw Error(
        fmt::format("shapes disagree: the input is {}x{}, so the weights need {} columns, "
                    "but they are {}x{}",
                    input.rows, input.cols, input.cols, weights.rows, weights.cols));
  }
  if (bias.data != nullptr && (bias.rows != 1 || bias.cols != weights.rows)) {
    throw Error(fmt::format("shapes disagree: the bias is {}x{}, but there are {} outputs",
                            bias.rows, bias.cols, weights.rows));
  }
  return {.a = input, .b = weights.transposed(), .bias = bias};
}

void validate(const Product& product) {
  const auto& [a, b, c, alpha, beta, bias, activation, stack] = product;
  const auto require_type = [first = a.type](Type type) {
    require_operand_type(type);
    require_same_kind(first, type);
  };
  require_type(a.type);
  require_type(b.type);
  require_activation(activation, is_integer(a.type));
  for (const Stack::Axis& axis : stack.axes) {
    const auto divides = [&](size_t repeat) {
      return repeat != 0 && repeat <= axis.size && axis.size % repeat == 0;
    };
    if (!std::ranges::all_of(axis.repeats, divides)) throw Error("a repeat must divide its size");
  }
  if (a.rows % stack.count(0) != 0) {
    throw Error(
        fmt::format("shapes disagree: a has {} rows for {} matrices", a.rows, stack.count(0)));
  }
  const size_t m = product.rows(), rows = m * stack.count();
  if (product.has_bias()) {
    require_type(bias.type);
    if ((bias.rows != 1 || bias.cols != b.cols) && (bias.rows != m || bias.cols != 1)) {
      throw Error(fmt::format("shapes disagree: the bias is {}x{}, but the product is {}x{}",
                              bias.rows, bias.cols, m, b.cols));
    }
  }
  if (a.cols * stack.count(1) != b.rows) {
    throw Error(fmt::format("shapes disagree: a is {}x{}, so b needs {} rows, but it is {}x{}",
                            a.rows, a.cols, a.cols * stack.count(1), b.rows, b.cols));
  }
  if (beta != 0) {
    if (c.data == nullptr) throw Error(fmt::format("beta is {}, so c is needed", beta));
    require_type(c.type);
    if (c.rows != rows || c.cols != b.cols) {
      throw Error(fmt::format("shapes disagree: c is {}x{}, but the product is {}x{}", c.rows,
                              c.cols, rows, b.cols));
    }
  }
  for (const float scalar : {alpha, beta}) {
    if (is_integer(a.type) && !(std::isfinite(scalar) && scalar == std::trunc(scalar))) {
      throw Error(fmt::format("an integer product needs a whole alpha and beta, not {}", scalar));
    }
  }
}

Tensor multiply(const Product& product, pthreadpool_t pool, Flush flush) {
  const StandardFloats standard;
  validate(product);
  const bool integers = is_integer(product.a.type);
  Shape shape = product.stack.shape();
  shape.insert(shape.end(), {product.rows(), product.b.cols});
  Tensor result = make_tensor(integers ? Type::i32 : Type::f64, shape);
  if (integers) {
    multiply_integers(product, result.as<uint32_t>().data(), pool);
  } else {
    multiply_floats(product, result.as<double>().data(), pool, flush);
  }
  return result;
}

Tensor activated(const Tensor& sums, const Activation& activation, pthreadpool_t pool) {
  Tensor result = make_tensor(sums.type, sums.shape);
  const auto apply = [&]<class T>(T) {
    parallel_for(pool, sums.count(), 512 * kRun, [&](size_t begin, size_t end) {
      std::ranges::transform(sums.as<T>().subspan(begin, end - begin), &result.as<T>()[begin],
                             activation);
    });
  };
  is_integer(sums.type) ? apply(int32_t{}) : apply(double{});
  return result;
}

Tensor round_to(const Tensor& values, Type type, pthreadpool_t pool, Flush flush) {
  if (values.type != Type::f64 || is_integer(type)) {
    throw Error(fmt::format("cannot round {} values to {}", name(values.type), name(type)));
  }
  if (type == Type::f64) return values;
  Tensor result = make_tensor(type, values.shape);
  result.column_major = values.column_major;
  // Midway between the smallest normal f32 and the 24-bit number before it.
  const double flush_below = flush == Flush::yes ? 0x1p-126 - 0x1p-151 : 0;
  const std::span<const double> all = values.as<double>();
  parallel_for(pool, all.size(), 512 * kRun, [&](size_t begin, size_t end) {
    for (size_t first = begin; first < end; first += kRun) {
      const size_t count = std::min(kRun, end - first);
      float floats[kRun];
      for (size_t i = 0; i < count; ++i) {
        double value = all[first + i];
        if (std::abs(value) < flush_below) value = std::copysign(0.0, value);
        floats[i] = type == Type::f32 ? static_cast<float>(value) : round_to_odd(value);
      }
      narrow({floats, count}, type, result.data(), first);
    }
  });
  return result;
}

}  // namespace ulpscope
