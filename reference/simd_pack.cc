// Decodes blocks of operands into the panels that the engine multiplies.
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/reference/simd_pack.cc"
#include <hwy/foreach_target.h>

#include <utility>

#include "ulpscope/reference/simd_transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {
namespace {

template <class T>
struct RowWriter {
  T* out;
  size_t width;

  HWY_INLINE void take(Bits row) {
    store(row, out);
    advance(out, width);
  }
};

template <class T>
struct Packer {
  const MatrixView& from;
  const Block& block;
  const Panels<T>& to;
  size_t ahead;

  template <Type kType>
  HWY_NOINLINE void by_rows() const {
    // Copies, which the compiler knows that the stores cannot change.
    const MatrixView in = from;
    const auto [top, left, rows, cols] = block;
    const Panels<T> panels = to;
    const size_t whole = in.col_stride == 1 ? cols / kLanes * kLanes : 0, next = ahead;
    for (size_t row = 0; row < rows; ++row) {
      const size_t first = in.index(top + row, left);
      T* out = panels.data + row * panels.width;
      size_t col = 0, within = 0;
      const auto next_place = [&] {
        if (within == panels.width) {
          within = 0;
          out += panels.stride;
        }
        return out + std::exchange(within, within + kLanes);
      };
      for (; col < whole; col += kLanes) {
        prefetch<kType>(in.data, first + col + next);
        store(load<kType>(in.data, first + col), next_place());
      }
      for (; col < cols; col += kLanes) {
        const size_t at = first + col * in.col_stride, count = std::min(kLanes, cols - col);
        store(gather<kType>(in.data, at, in.col_stride, count), next_place());
      }
    }
  }

  template <Type kType>
  HWY_NOINLINE void by_columns() const {
    for (size_t col = 0; col < block.cols; col += kLanes) {
      const Block group{block.row, block.col + col, block.rows, std::min(kLanes, block.cols - col)};
      T* out = to.data + col / to.width * to.stride + col % to.width;
      scan_columns<kType>(from, group, ahead, RowWriter<T>{out, to.width});
    }
  }

  template <Type kType>
  void run() const {
    has_contiguous_columns(from) && block.rows > 1 ? by_columns<kType>() : by_rows<kType>();
  }
};

void pack_f64(const MatrixView& from, const Block& block, const Panels<double>& to, size_t ahead) {
  with_float_type(from.type, Packer<double>{from, block, to, ahead});
}

void pack_f32(const MatrixView& from, const Block& block, const Panels<float>& to, size_t ahead) {
  with_float_type(from.type, Packer<float>{from, block, to, ahead});
}

void pack_u32(const MatrixView& from, const Block& block, const Panels<uint32_t>& to,
              size_t ahead) {
  with_integer_type(from.type, Packer<uint32_t>{from, block, to, ahead});
}

}  // namespace
}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope::simd {

HWY_EXPORT(pack_f64);
void pack(const MatrixView& from, const Block& block, const Panels<double>& to, size_t ahead) {
  HWY_DYNAMIC_DISPATCH(pack_f64)(from, block, to, ahead);
}

HWY_EXPORT(pack_f32);
void pack(const MatrixView& from, const Block& block, const Panels<float>& to, size_t ahead) {
  HWY_DYNAMIC_DISPATCH(pack_f32)(from, block, to, ahead);
}

HWY_EXPORT(pack_u32);
void pack(const MatrixView& from, const Block& block, const Panels<uint32_t>& to, size_t ahead) {
  HWY_DYNAMIC_DISPATCH(pack_u32)(from, block, to, ahead);
}

}  // namespace ulpscope::simd
#endif
