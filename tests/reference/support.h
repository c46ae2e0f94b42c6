// Seeded operands, and ways to run a check on every instruction set and pool.
#pragma once

#include "ulpscope/reference/simd_targets.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <string>

#include "ulpscope/base/error.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/numbers.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {

inline constexpr std::array kFloatTypes = {Type::f32, Type::f16, Type::f16alt, Type::bf16};
inline constexpr std::array kIntegerTypes = {Type::i32, Type::u1,  Type::u2, Type::u4, Type::u8,
                                             Type::u16, Type::u32, Type::i4, Type::i8};
inline constexpr std::array kOperandTypes = {Type::f32, Type::f16, Type::f16alt, Type::bf16,
                                             Type::i32, Type::u1,  Type::u2,     Type::u4,
                                             Type::u8,  Type::u16};
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

inline auto Refuses(const std::string& cause) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(cause));
}

// Every target that the library is built for and this processor has.
template <class Body>
void for_each_target(const Body& body) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
}

template <class Body>
void for_each_target_and_pool(const Body& body) {
  static const std::array pools = {make_thread_pool(1), make_thread_pool(2), make_thread_pool(7)};
  for_each_target([&] {
    for (const ThreadPool& pool : pools) {
      SCOPED_TRACE(std::to_string(thread_count(pool.get())) + " threads");
      body(pool.get());
    }
  });
}

enum class Layout { rows, columns, padded_rows, padded_columns, scattered };
enum class Data { normal, wide, tiny, special };

using Random = std::mt19937_64;

inline uint32_t random_bits(Type type, Data data, Random& random) {
  if (is_integer(type)) return random();
  const Format format = format_of(type);
  const double unit = static_cast<int64_t>(random()) * 0x1p-63;
  const double specials[] = {
      0, -0.0, kInfinity, -kInfinity, kNan, format.max, format.min_subnormal()};
  if (data == Data::special && random() % 16 == 0) return encode(type, specials[random() % 7]);
  if (data == Data::tiny && random() % 4 != 0) return encode(type, unit * 4 * format.min_normal());
  const int exponents = std::ilogb(format.max) - std::ilogb(format.min_subnormal());
  const int drop = static_cast<int>(random() % exponents);
  return encode(type, data == Data::wide ? std::ldexp(unit * format.max, -drop) : unit);
}

// A view, and the memory behind it, which ends with its last element.
struct Matrix : MatrixView {
  Tensor owner;
};

inline Matrix random_matrix(Type type, size_t rows, size_t cols, Layout layout, Data data,
                            Random& random) {
  const std::pair<size_t, size_t> strides[] = {
      {cols, 1}, {1, rows}, {cols + 3, 1}, {1, rows + 5}, {2 * cols + 1, 2}};
  const auto [row_stride, col_stride] = strides[static_cast<size_t>(layout)];
  const size_t count = rows * cols == 0 ? 0 : (rows - 1) * row_stride + (cols - 1) * col_stride + 1;
  const Tensor owner = make_tensor(type, {count});
  for (size_t i = 0; i < count; ++i) {
    store_bits(owner.data(), type, i, random_bits(type, data, random));
  }
  return {{owner.data(), type, rows, cols, row_stride, col_stride}, owner};
}

inline Matrix matrix_of(Type type, size_t rows, const std::vector<double>& values) {
  const Tensor owner = make_tensor(type, {rows, values.size() / rows});
  for (size_t i = 0; i < values.size(); ++i) {
    store_bits(owner.data(), type, i, encode(type, values[i]));
  }
  return {owner.matrix(), owner};
}

// Row-major, and decoded one element at a time.
inline std::vector<double> values_in(const MatrixView& matrix) {
  std::vector<double> values(matrix.rows * matrix.cols);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = matrix.at(i / matrix.cols, i % matrix.cols);
  }
  return values;
}

inline testing::AssertionResult same_bits(const Tensor& got, const Tensor& wanted) {
  if (got.type != wanted.type || got.shape != wanted.shape) {
    return testing::AssertionFailure()
           << "got " << name(got.type) << testing::PrintToString(got.shape);
  }
  const auto [differs, unused] = std::ranges::mismatch(got.bytes(), wanted.bytes());
  if (differs == got.bytes().end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "element " << (differs - got.bytes().begin()) * 8 / bit_width(got.type) << " differs";
}

}  // namespace ulpscope
