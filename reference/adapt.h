// A caller's own arrays as tensors: spans with their sizes, and Eigen matrices.
#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>

#include "ulpscope/base/error.h"
#include "ulpscope/reference/quantised.h"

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
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return Type::i8;
  } else {
    static_assert(sizeof(T) == 0,
                  "elements must be float, Eigen::half, Eigen::bfloat16, int8_t or "
                  "int32_t; for raw bits, give a Type");
  }
}

// A row-major view of a span or a vector, which must outlive it. Its bytes are elements of `type`.
template <std::ranges::contiguous_range Range>
Tensor to_tensor(const Range& elements, Shape shape, Type type) {
  const auto bytes = std::as_bytes(std::span(elements));
  // Blocks are given with the shape of their values.
  if (is_block(type) && !shape.empty()) {
    const BlockLayout& layout = layout_of(type);
    if (shape.back() % layout.elements != 0) throw Error("the last axis must be whole blocks");
    shape.back() = shape.back() / layout.elements * layout.bytes();
  }
  Tensor view{type,
              std::move(shape),
              false,
              {std::shared_ptr<void>(), const_cast<std::byte*>(bytes.data())}};
  // Packed elements may fill their last cell, or end with their last byte.
  if (view.bytes().size() != bytes.size() && storage_bytes(type, view.count()) != bytes.size()) {
    throw Error("the shape needs " + std::to_string(view.bytes().size()) +
                " bytes, but there are " + std::to_string(bytes.size()));
  }
  return is_block(type) ? from_blocks(view, type) : view;
}

template <std::ranges::contiguous_range Range>
Tensor to_tensor(const Range& elements, Shape shape) {
  return to_tensor(elements, std::move(shape), type_of<std::ranges::range_value_t<Range>>());
}

template <class T>
concept EigenDense = requires {
  typename T::PlainObject;
};

// The elements of an Eigen matrix or array, kept alive by `owner`, or else by the caller.
template <EigenDense Plain>
Tensor view_of(const Plain& plain, const std::shared_ptr<void>& owner = {}) {
  auto* const elements = const_cast<typename Plain::Scalar*>(plain.data());
  return {type_of<typename Plain::Scalar>(),
          {size_t(plain.rows()), size_t(plain.cols())},
          !Plain::IsRowMajor,
          {owner, reinterpret_cast<std::byte*>(elements)}};
}

// A copy of any Eigen matrix, array or expression.
template <EigenDense Dense>
Tensor to_tensor(const Dense& dense) {
  const auto copy = std::make_shared<typename Dense::PlainObject>(dense);
  return view_of(*copy, copy);
}

inline Tensor to_tensor(Tensor tensor) { return tensor; }

// As `to_tensor`, but it copies nothing that it need not, so the array must outlive it.
template <class Array>
Tensor borrow(const Array& array) {
  if constexpr (requires { requires std::same_as<Array, typename Array::PlainObject>; }) {
    return view_of(array);
  } else {
    return to_tensor(array);
  }
}

}  // namespace ulpscope
