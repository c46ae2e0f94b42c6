// A caller's own arrays as tensors: spans with their sizes, and Eigen matrices.
#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>

#include "ulpscope/base/error.h"
#include "ulpscope/reference/tensor.h"

// So that this header does not need Eigen.
namespace Eigen {
struct half;
struct bfloat16;
}  // namespace Eigen

namespace ulpscope {

template <class T>
constexpr Type type_of() {
  if constexpr (std::is_same_v<T, float>) {
    return Type::f32;
  } else if constexpr (std::is_same_v<T, Eigen::half>) {
    return Type::f16;
  } else if constexpr (std::is_same_v<T, Eigen::bfloat16>) {
    return Type::bf16;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return Type::i32;
  } else {
    static_assert(sizeof(T) == 0,
                  "elements must be float, Eigen::half, Eigen::bfloat16 or "
                  "int32_t; for raw bits, give a Type");
  }
}

// A row-major view of a span or a vector, which must outlive it. Its bytes are elements of `type`.
template <std::ranges::contiguous_range Range>
Tensor to_tensor(const Range& elements, Shape shape, Type type) {
  const auto bytes = std::as_bytes(std::span(elements));
  Tensor view{type,
              std::move(shape),
              false,
              {std::shared_ptr<void>(), const_cast<std::byte*>(bytes.data())}};
  if (view.bytes().size() != bytes.size()) {
    throw Error("the shape needs " + std::to_string(view.bytes().size()) +
                " bytes, but there are " + std::to_string(bytes.size()));
  }
  return view;
}

template <std::ranges::contiguous_range Range>
Tensor to_tensor(const Range& elements, Shape shape) {
  return to_tensor(elements, std::move(shape), type_of<std::ranges::range_value_t<Range>>());
}

// A copy of any Eigen matrix, array or expression.
template <class Dense>
requires requires { typename Dense::PlainObject; }
Tensor to_tensor(const Dense& dense) {
  using Plain = typename Dense::PlainObject;
  const auto copy = std::make_shared<Plain>(dense);
  return {type_of<typename Dense::Scalar>(),
          {size_t(copy->rows()), size_t(copy->cols())},
          !Plain::IsRowMajor,
          {copy, reinterpret_cast<std::byte*>(copy->data())}};
}

inline Tensor to_tensor(Tensor tensor) { return tensor; }

}  // namespace ulpscope
