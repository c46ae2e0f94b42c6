// The engine's innermost loops.
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/reference/simd_multiply.cc"
#include <hwy/foreach_target.h>

#include "ulpscope/reference/simd_load-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {
namespace {

// The sums take 24 of 32 registers, or 12 of 16.
constexpr size_t kTileVectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;

template <class T>
constexpr size_t kTileCols = kTileVectors* kLanesOf<T>;

template <class T>
HWY_INLINE Vector<T> add_product(Vector<T> a, Vector<T> b, Vector<T> sum) {
  if constexpr (std::is_integral_v<T>) {
    return hn::Add(hn::Mul(a, b), sum);
  } else {
    return hn::MulAdd(a, b, sum);
  }
}

// One panel's tile of sums. Lanes run across outputs, never along a sum, which keeps its order.
template <class T, size_t kRows, size_t kVectors>
HWY_NOINLINE void multiply_tile(const Strip<T>& strip, const T* b, size_t col, size_t cols) {
  constexpr Tag<T> kTag;
  constexpr size_t kStep = kLanesOf<T>;
  const auto lanes = [&](size_t v) { return v + 1 < kVectors ? kStep : cols - v * kStep; };
  const size_t a_stride = strip.a_stride, sums_stride = strip.sums_stride;
  const bool first = strip.first;

  Vector<T> tile[kRows][kVectors];
  const T* from = strip.sums + col;
#pragma GCC unroll 6
  for (auto& row : tile) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      row[v] = first ? hn::Zero(kTag) : load_first(kTag, from + v * kStep, lanes(v));
    }
    advance(from, sums_stride);
  }

  // The next strip's sums and factors are prefetched a little at a time, as a burst would stall.
  const T* a = strip.a;
  const T* next_a = a + kRows * a_stride;
#pragma GCC unroll 1
  for (size_t leg = 1; leg <= kRows; ++leg, from += sums_stride) {
    for (size_t v = 0; v < kVectors; ++v) prefetch(from + v * kStep);
    const T* const end = strip.a + strip.terms * leg / kRows;
    for (; a != end; ++a, b += kTileCols<T>, next_a += kRows) {
      prefetch(next_a);
#pragma GCC unroll 6
      for (size_t row = 0; row < kRows; ++row) {
        const Vector<T> factor = hn::Set(kTag, a[row * a_stride]);
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v) {
          tile[row][v] = add_product<T>(factor, hn::Load(kTag, b + v * kStep), tile[row][v]);
        }
      }
    }
  }

  T* to = strip.sums + col;
#pragma GCC unroll 6
  for (const auto& row : tile) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) store_first(row[v], kTag, to + v * kStep, lanes(v));
    advance(to, sums_stride);
  }
}

template <class T, size_t... kIndex>
constexpr auto tile_functions(std::index_sequence<kIndex...>) {
  return std::array{&multiply_tile<T, kIndex / kTileVectors + 1, kIndex % kTileVectors + 1>...};
}

template <class T>
void multiply_strip(const Strip<T>& strip) {
  static constexpr auto kTiles =
      tile_functions<T>(std::make_index_sequence<kTileRows * kTileVectors>());
  const T* b = strip.b.data;
  for (size_t col = 0; col < strip.cols; col += kTileCols<T>, b += strip.b.stride) {
    const size_t cols = std::min(kTileCols<T>, strip.cols - col);
    kTiles[(strip.rows - 1) * kTileVectors + (cols - 1) / kLanesOf<T>](strip, b, col, cols);
  }
}

size_t tile_width(size_t element_bytes) {
  return element_bytes == sizeof(double) ? kTileCols<double> : kTileCols<float>;
}

void multiply_f64(const Strip<double>& strip) {
  if (HWY_NATIVE_FMA || !strip.must_fuse) return multiply_strip(strip);
  const Panels<double>& b = strip.b;
  for (size_t row = 0; row < strip.rows; ++row) {
    for (size_t col = 0; col < strip.cols; ++col) {
      double& sum = strip.sums[row * strip.sums_stride + col];
      if (strip.first) sum = 0;
      for (size_t t = 0; t < strip.terms; ++t) {
        sum = std::fma(strip.a[row * strip.a_stride + t],
                       b.data[col / b.width * b.stride + t * b.width + col % b.width], sum);
      }
    }
  }
}

void multiply_f32(const Strip<float>& strip) { multiply_strip(strip); }
void multiply_u32(const Strip<uint32_t>& strip) { multiply_strip(strip); }

}  // namespace
}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope::simd {

HWY_EXPORT(tile_width);
size_t tile_cols(size_t element_bytes) { return HWY_DYNAMIC_DISPATCH(tile_width)(element_bytes); }

HWY_EXPORT(multiply_f64);
void multiply(const Strip<double>& strip) { HWY_DYNAMIC_DISPATCH(multiply_f64)(strip); }

HWY_EXPORT(multiply_f32);
void multiply(const Strip<float>& strip) { HWY_DYNAMIC_DISPATCH(multiply_f32)(strip); }

HWY_EXPORT(multiply_u32);
void multiply(const Strip<uint32_t>& strip) { HWY_DYNAMIC_DISPATCH(multiply_u32)(strip); }

}  // namespace ulpscope::simd
#endif
