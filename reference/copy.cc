// The part of tensor.h that moves stored bits.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "ulpscope/base/error.h"
#include "ulpscope/base/sizes.h"
#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {
namespace {

constexpr size_t kElementsPerPiece = size_t{1} << 18;
// A strided copy moves squares of this side, so that it uses the whole of each cache line.
constexpr size_t kSquare = 16;

template <class W>
void copy_words(const MatrixView from, std::byte* to, size_t row_stride, size_t col_stride) {
  if (from.col_stride == 1 && col_stride == 1) {
    for (size_t row = 0; row < from.rows; ++row) {
      std::memcpy(to + row * row_stride * sizeof(W), from.block(row, 0, 1, from.cols).data,
                  from.cols * sizeof(W));
    }
    return;
  }
  for (size_t top = 0; top < from.rows; top += kSquare) {
    for (size_t left = 0; left < from.cols; left += kSquare) {
      const size_t bottom = std::min(top + kSquare, from.rows);
      const size_t right = std::min(left + kSquare, from.cols);
      for (size_t row = top; row < bottom; ++row) {
        for (size_t col = left; col < right; ++col) {
          store_word(to, row * row_stride + col * col_stride,
                     load_word<W>(from.data, from.index(row, col)));
        }
      }
    }
  }
}

// Neighbours share bytes, so this stays on one thread.
void copy_fields(const MatrixView from, void* to, size_t first, size_t row_stride,
                 size_t col_stride) {
  const size_t bits = bit_width(from.type);
  for (size_t row = 0; row < from.rows; ++row) {
    const size_t source = from.index(row, 0), target = first + row * row_stride;
    size_t col = 0;
    if (from.col_stride == 1 && col_stride == 1 && (source | target) * bits % 8 == 0) {
      const size_t bytes = from.cols * bits / 8;
      std::memcpy(static_cast<std::byte*>(to) + target * bits / 8,
                  from.block(row, 0, 1, from.cols).data, bytes);
      col = bytes * 8 / bits;
    }
    for (; col < from.cols; ++col) {
      store_bits(to, from.type, target + col * col_stride,
                 load_field(from.data, bits, from.index(row, col)));
    }
  }
}

}  // namespace

uint32_t load_bits(const void* data, Type type, size_t index) {
  const size_t bits = bit_width(type);
  if (bits == 32) return load_word<uint32_t>(data, index);
  return bits == 16 ? load_word<uint16_t>(data, index) : load_field(data, bits, index);
}

void store_bits(void* data, Type type, size_t index, uint32_t bits) {
  const size_t width = bit_width(type);
  if (width == 32) return store_word(data, index, bits);
  if (width == 16) return store_word<uint16_t>(data, index, bits);
  const size_t byte = index * width / 8, shift = index * width % 8;
  const uint32_t mask = ((1U << width) - 1) << shift;
  store_word<uint8_t>(data, byte,
                      (load_word<uint8_t>(data, byte) & ~mask) | (bits << shift & mask));
}

Tensor repack(const Tensor& integers, Type type) {
  Tensor result = make_tensor(type, integers.shape);
  result.column_major = integers.column_major;
  for (size_t i = 0, count = integers.count(); i < count; ++i) {
    const double value = decode(integers.type, load_bits(integers.data(), integers.type, i));
    const uint32_t bits = encode(type, value);
    if (decode(type, bits) != value) {
      throw Error(fmt::format("element {} is {:.0f}, which does not fit {}", i, value, name(type)));
    }
    store_bits(result.data(), type, i, bits);
  }
  return result;
}

void copy_matrix(const MatrixView& from, void* to, size_t first, size_t row_stride,
                 size_t col_stride, pthreadpool_t pool) {
  if (from.rows == 0 || from.cols == 0) return;
  // The inner loop follows the target's closest elements.
  MatrixView source = from;
  if (from.cols == 1 || (from.rows > 1 && row_stride < col_stride)) {
    source = from.transposed();
    std::swap(row_stride, col_stride);
  }
  if (bit_width(from.type) < 8) return copy_fields(source, to, first, row_stride, col_stride);
  const size_t grain = round_up(ceil_div(kElementsPerPiece, source.cols), kSquare);
  parallel_for(pool, source.rows, grain, [&](size_t begin, size_t end) {
    with_word(source.type, [&]<class W>(W) {
      copy_words<W>(source.block(begin, 0, end - begin, source.cols),
                    static_cast<std::byte*>(to) + (first + begin * row_stride) * sizeof(W),
                    row_stride, col_stride);
    });
  });
}

}  // namespace ulpscope
