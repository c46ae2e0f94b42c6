#include "ulpscope/reference/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "ulpscope/base/error.h"
#include "ulpscope/base/memory_limit.h"
#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

// Null on failure. Large blocks ask for huge pages, which make their first touch several times
// cheaper.
std::shared_ptr<std::byte> allocate(size_t bytes) {
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kCacheLine, std::max<size_t>(bytes, 1)) != 0) {
    return nullptr;
  }
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), &std::free};
}

}  // namespace

double MatrixView::at(size_t row, size_t col) const {
  if (window) {
    double value = 0;
    read_run(row, col, {&value, 1});
    return value;
  }
  if (type == Type::f64) return static_cast<const double*>(data)[index(row, col)];
  return decode(type, load_bits(data, type, index(row, col)));
}

void MatrixView::read_run(size_t row, size_t col, std::span<double> values) const {
  if (window) return window.source->read(window.moved(row, col), values);
  if (col_stride == 1) return widen(data, type, index(row, col), values);
  for (size_t i = 0; i < values.size(); ++i) values[i] = at(row, col + i);
}

size_t Tensor::count() const { return element_count(shape); }

MatrixView Tensor::matrix() const {
  if (shape.empty()) return empty() ? MatrixView{} : MatrixView{data(), type, 1, 1, 1, 1};
  const size_t rows = element_count(std::span(shape).first(shape.size() - 1));
  const size_t cols = shape.back();
  if (quantised) {
    const bool down = quantised->is_quick_downward();
    return {nullptr, type, rows, cols, down ? 1 : cols, down ? rows : 1, {quantised.get()}};
  }
  return {data(), type, rows, cols, column_major ? 1 : cols, column_major ? rows : 1};
}

size_t checked_count(const Shape& shape) {
  // Twice the widest elements, which leaves room for rounding up.
  size_t bits = 2 * bit_width(Type::f64);
  for (const size_t size : shape) {
    if (__builtin_mul_overflow(bits, std::max<size_t>(size, 1), &bits)) {
      throw Error(fmt::format("shape {} is too large for any memory", fmt::join(shape, "x")));
    }
  }
  return element_count(shape);
}

Tensor make_tensor(Type type, Shape shape) {
  const size_t bytes = storage_bytes(type, checked_count(shape));
  auto storage = bytes <= memory_limit() ? allocate(bytes) : nullptr;
  if (!storage) {
    throw Shortage(
        fmt::format("not enough memory: {} {} elements need {:.1f} GiB, of {:.1f} GiB in all",
                    fmt::join(shape, "x"), name(type), bytes * 0x1p-30, memory_limit() * 0x1p-30));
  }
  if (is_integer(type) && bytes > 0) std::memset(storage.get() + bytes - 4, 0, 4);
  return {type, std::move(shape), false, std::move(storage)};
}

}  // namespace ulpscope
