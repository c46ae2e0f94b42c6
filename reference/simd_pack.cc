// Decodes blocks of operands into the panels that the engine multiplies.
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/reference/simd_pack.cc"
#include <hwy/foreach_target.h>

#include "ulpscope/reference/simd_load-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {
namespace {

template <class T>
struct Packer {
  const MatrixView& from;
  const Block& block;
  const Panels<T>& to;

  template <Type kType>
  HWY_NOINLINE void by_rows() const {
    const MatrixView in = from;
    const auto [top, left, rows, cols] = block;
    const auto [data, width, stride] = to;
    const size_t whole = in.col_stride == 1 ? cols / kLanes * kLanes : 0;
    for (size_t row = 0; row < rows; ++row) {
      const size_t first = in.index(top + row, left);
      T* out = data + row * width;
      for (size_t col = 0, within = 0; col < cols; col += kLanes, within += kLanes) {
        if (within == width) within = 0, out += stride;
        store(col < whole ? load<kType>(in.data, first + col)
                          : gather<kType>(in.data, first + col * in.col_stride, in.col_stride,
                                          std::min(kLanes, cols - col)),
              out + within);
      }
    }
  }

  // For contiguous columns.
  template <Type kType>
  HWY_NOINLINE void by_squares() const {
    const MatrixView in = from;
    const size_t width = to.width;
    for (size_t col = 0; col < block.cols; col += kLanes) {
      T* out = to.data + col / width * to.stride + col % width;
      const size_t cols = std::min(kLanes, block.cols - col);
      const size_t first = in.index(block.row, block.col + col);
      const size_t whole = cols == kLanes ? block.rows / kLanes * kLanes : 0;
      for (size_t row = 0; row < whole; row += kLanes) {
        Square square;
#pragma GCC unroll 16
        for (size_t i = 0; i < kLanes; ++i) {
          square[i] = load<kType>(in.data, first + i * in.col_stride + row);
        }
        square = transposed(square);
#pragma GCC unroll 16
        for (size_t i = 0; i < kLanes; ++i) store(square[i], out + (row + i) * width);
      }
      for (size_t row = whole; row < block.rows; row += kLanes) {
        const size_t rows = std::min(kLanes, block.rows - row);
        Square square;
        for (size_t i = 0; i < kLanes; ++i) {
          square[i] = i < cols ? gather<kType>(in.data, first + i * in.col_stride + row, 1, rows)
                               : splat(0);
        }
        store_transposed(square, rows, out + row * width);
      }
    }
  }

  HWY_NOINLINE void store_transposed(const Square& columns, size_t rows, T* out) const {
    const Square square = transposed(columns);
    for (size_t i = 0; i < rows; ++i) store(square[i], out + i * to.width);
  }

  template <Type kType>
  void run() const {
    const bool columns = from.row_stride == 1 && from.col_stride != 1 && block.rows > 1;
    columns ? by_squares<kType>() : by_rows<kType>();
  }
};

void pack_f64(const MatrixView& from, const Block& block, const Panels<double>& to) {
  with_float_type(from.type, Packer<double>{from, block, to});
}

void pack_f32(const MatrixView& from, const Block& block, const Panels<float>& to) {
  with_float_type(from.type, Packer<float>{from, block, to});
}

void pack_u32(const MatrixView& from, const Block& block, const Panels<uint32_t>& to) {
  with_integer_type(from.type, Packer<uint32_t>{from, block, to});
}

}  // namespace
}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope::simd {

HWY_EXPORT(pack_f64);
void pack(const MatrixView& from, const Block& block, const Panels<double>& to) {
  HWY_DYNAMIC_DISPATCH(pack_f64)(from, block, to);
}

HWY_EXPORT(pack_f32);
void pack(const MatrixView& from, const Block& block, const Panels<float>& to) {
  HWY_DYNAMIC_DISPATCH(pack_f32)(from, block, to);
}

HWY_EXPORT(pack_u32);
void pack(const MatrixView& from, const Block& block, const Panels<uint32_t>& to) {
  HWY_DYNAMIC_DISPATCH(pack_u32)(from, block, to);
}

}  // namespace ulpscope::simd
#endif
