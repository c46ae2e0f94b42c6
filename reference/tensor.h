// Arrays of any element type, and strided views of them.
#pragma once

#include <pthreadpool.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "ulpscope/base/sizes.h"
#include "ulpscope/base/type.h"

namespace ulpscope {

class Quantised;

// What is read of a quantised value: itself, its two parts' magnitudes added, or the second part.
enum class Reading { value, magnitude, offset };

// Where a view starts in a quantised tensor's matrix.
struct Window {
  const Quantised* source = nullptr;
  size_t row = 0, col = 0;
  bool is_transposed = false;
  Reading reading = Reading::value;

  explicit operator bool() const { return source != nullptr; }
  [[nodiscard]] Window moved(size_t down, size_t across) const {
    if (is_transposed) std::swap(down, across);
    return {source, row + down, col + across, is_transposed, reading};
  }
};

// Element (row, col) is element number row * row_stride + col * col_stride of `data`. A quantised
// matrix has a window in place of data, and its strides say only which way is quick to read.
struct MatrixView {
  const void* data = nullptr;
  Type type = Type::f32;
  size_t rows = 0, cols = 0;
  size_t row_stride = 0, col_stride = 0;
  Window window = {};

  [[nodiscard]] MatrixView transposed() const {
    MatrixView other{data, type, cols, rows, col_stride, row_stride, window};
    other.window.is_transposed ^= true;
    return other;
  }
  [[nodiscard]] MatrixView read_as(Reading reading) const {
    MatrixView other = *this;
    other.window.reading = reading;
    return other;
  }
  // Moves `data`, so (row, col) must start at a whole byte.
  [[nodiscard]] MatrixView block(size_t row, size_t col, size_t height, size_t width) const {
    if (window) return {data, type, height, width, row_stride, col_stride, window.moved(row, col)};
    const size_t offset = index(row, col) * bit_width(type) / 8;
    return {
        static_cast<const std::byte*>(data) + offset, type, height, width, row_stride, col_stride};
  }
  [[nodiscard]] size_t index(size_t row, size_t col) const {
    return row * row_stride + col * col_stride;
  }
  // The exact value of one element, and of a run along a row.
  [[nodiscard]] double at(size_t row, size_t col) const;
  void read_run(size_t row, size_t col, std::span<double> values) const;
};

// A dense array. Copies share their elements.
struct Tensor {
  Type type = Type::f32;
  Shape shape;
  bool column_major = false;  // Only a matrix can be.
  std::shared_ptr<std::byte> storage;
  // In place of storage. `type` is then f32 or i32, for the kind of numbers that its values are.
  std::shared_ptr<const Quantised> quantised = {};

  [[nodiscard]] bool empty() const { return storage == nullptr && quantised == nullptr; }
  [[nodiscard]] size_t count() const;
  [[nodiscard]] std::byte* data() const { return storage.get(); }
  [[nodiscard]] std::span<std::byte> bytes() const {
    return {data(), quantised ? 0 : ceil_div(count() * bit_width(type), 8)};
  }
  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), count()};
  }
  // The last axis gives the columns, and all others together the rows.
  [[nodiscard]] MatrixView matrix() const;
};

// An uninitialised row-major tensor, but for the spare bits of a last packed cell, which are zero.
// Throws a Shortage that gives the size if it cannot fit in memory.
Tensor make_tensor(Type type, Shape shape);

// The number of elements. Throws an Error if their bits could not be counted in a size_t.
size_t checked_count(const Shape& shape);

// The stored bits of element number `index`, for types up to 32 bits wide.
uint32_t load_bits(const void* data, Type type, size_t index);
void store_bits(void* data, Type type, size_t index, uint32_t bits);

// An integer tensor's elements in another integer `type`. Throws an Error if one does not fit.
Tensor repack(const Tensor& integers, Type type);

// Copies `from` bit for bit into `to`, element (row, col) going to element number
// first + row * row_stride + col * col_stride. Elements in between are left alone.
void copy_matrix(const MatrixView& from, void* to, size_t first, size_t row_stride,
                 size_t col_stride, pthreadpool_t pool);

}  // namespace ulpscope
