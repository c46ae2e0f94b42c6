#include "ulpscope/compare/suite/data.h"

#include <algorithm>
#include <functional>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/suite/float_data.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// Calls body(row, col, index, count) for runs that cover the tensor, none crossing a row's end.
void for_each_run(const Tensor& tensor, pthreadpool_t pool,
                  const std::function<void(uint32_t, uint32_t, size_t, size_t)>& body) {
  const size_t cols = tensor.shape.back();
  // A piece is whole cells, so threads never share one.
  parallel_for(pool, tensor.count(), 1 << 16, [&](size_t index, size_t end) {
    while (index < end) {
      const size_t count = std::min({kRun, end - index, cols - index % cols});
      body(index / cols, index % cols, index, count);
      index += count;
    }
  });
}

template <class Bits>
void fill_bits(const Tensor& tensor, pthreadpool_t pool, Bits bits_at) {
  const uint32_t mask = ~0U >> (32 - bit_width(tensor.type));
  for_each_run(tensor, pool, [&](uint32_t row, uint32_t col, size_t index, size_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      store_bits(tensor.data(), tensor.type, index + i, bits_at(row, col + i, index + i) & mask);
    }
  });
}

// Whether a row of this operand's matrix runs along k.
bool runs_along_k(Op op, size_t operand) { return operand == 0 || operation(op).transposes_b; }

void fill_floats(const Recipe& recipe, size_t operand, const Tensor& tensor, pthreadpool_t pool) {
  const FloatData data(recipe);
  const bool along_k = runs_along_k(recipe.op, operand);
  for_each_run(tensor, pool, [&](uint32_t row, uint32_t col, size_t index, size_t count) {
    float values[kRun];
    if (operand < 2) {
      data.fill_factor({operand, along_k ? row : col, along_k ? col : row, along_k},
                       {values, count});
    } else {
      for (uint32_t i = 0; i < count; ++i) values[i] = float(data.addend(row, col + i));
    }
    narrow({values, count}, tensor.type, tensor.data(), index);
  });
}

// Only wide data overflows on purpose. Packed values always use all their bits.
void fill_integers(const Recipe& recipe, size_t operand, const Tensor& tensor, pthreadpool_t pool) {
  const Random random = Random(recipe.seed)[operand];
  const auto k = uint32_t(recipe.sizes[2]);
  const bool has_hot = recipe.data == Data::onehot_a || recipe.data == Data::onehot_b;
  const bool is_hot = has_hot && operand == (recipe.data == Data::onehot_a ? 0 : 1);
  const int filling = std::max(2, (32 - int(std::bit_width(k))) / 2);
  const int bits = recipe.data == Data::wide || has_hot ? 32
                   : recipe.data == Data::exact         ? filling
                                                        : std::min(filling, 8);
  const int shift = tensor.type == Type::i32 ? 32 - bits : 0;
  const bool along_k = runs_along_k(recipe.op, operand);
  fill_bits(tensor, pool, [&](uint32_t row, uint32_t col, size_t) -> uint32_t {
    if (has_hot && operand == 2) return 0;
    if (is_hot) {
      return (along_k ? col : row) == hot_position(random, along_k ? row : col, k) ? 1 : 0;
    }
    return int32_t(random[row][col].bits()) >> shift;
  });
}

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

void fill_expand(const Recipe& recipe, const Tensor& tensor, pthreadpool_t pool) {
  const Type type = tensor.type;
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
}

}  // namespace

Operands generate(const Recipe& recipe, pthreadpool_t pool) {
  if (recipe.data == Data::given) throw Error("data=given needs the operands' files, such as --a");
  Operands operands{
      .op = recipe.op, .alpha = recipe.alpha, .beta = recipe.beta, .mode = recipe.mode};
  std::copy_n(recipe.sizes.begin() + 4, 4, operands.times.begin());
  const size_t inputs = recipe.op == Op::expand ? 1 : recipe.beta != 0 || recipe.has_bias ? 3 : 2;
  for (size_t i = 0; i < inputs; ++i) {
    const Tensor& tensor = operands.tensors[i] =
        make_tensor(recipe.types[i], operand_shape(recipe.op, recipe.sizes, i));
    if (recipe.op == Op::expand) {
      fill_expand(recipe, tensor, pool);
    } else if (is_integer(tensor.type)) {
      fill_integers(recipe, i, tensor, pool);
    } else {
      fill_floats(recipe, i, tensor, pool);
    }
  }
  return operands;
}

double problem_bytes(const Recipe& recipe) {
  const auto size = [&](size_t i) { return double(recipe.sizes[i]); };
  if (recipe.op == Op::expand) {
    return 4 * (size(0) * size(1) * size(2) * size(3) + work(recipe.sizes));
  }
  return 4 * size(2) * (size(0) + size(1)) + 16 * size(0) * size(1) + 64 * (size(0) + size(1));
}

}  // namespace ulpscope
