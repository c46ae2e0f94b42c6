// The engine's innermost loops.
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/reference/simd_multiply.cc"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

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
HWY_NOINLINE void multiply_tile(const Strip<T>& strip, const T* b, T* sums, size_t sums_stride) {
  constexpr Tag<T> kTag;
  constexpr size_t kStep = kLanesOf<T>;
  Vector<T> tile[kRows][kVectors];
#pragma GCC unroll 24
  for (size_t i = 0; i < kRows * kVectors; ++i) {
    const T* sum = sums + i / kVectors * sums_stride + i % kVectors * kStep;
    tile[i / kVectors][i % kVectors] = strip.first ? hn::Zero(kTag) : hn::LoadU(kTag, sum);
    hwy::Prefetch(sum + kTileCols<T>);
  }
  const size_t a_stride = strip.a_stride;
  const T* const end = strip.a + strip.terms;
  for (const T* a = strip.a; a != end; ++a, b += kTileCols<T>) {
#pragma GCC unroll 6
    for (size_t row = 0; row < kRows; ++row) {
      const Vector<T> factor = hn::Set(kTag, a[row * a_stride]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        tile[row][v] = add_product<T>(factor, hn::Load(kTag, b + v * kStep), tile[row][v]);
      }
    }
  }
#pragma GCC unroll 24
  for (size_t i = 0; i < kRows * kVectors; ++i) {
    T* sum = sums + i / kVectors * sums_stride + i % kVectors * kStep;
    hn::StoreU(tile[i / kVectors][i % kVectors], kTag, sum);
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
    const auto tile = kTiles[(strip.rows - 1) * kTileVectors + (cols - 1) / kLanesOf<T>];
    T* sums = strip.sums + col;
    if (cols % kLanesOf<T> == 0) {
      tile(strip, b, sums, strip.sums_stride);
      continue;
    }
    // Whole vectors would reach past the end of the rows.
    T edge[kTileRows][kTileCols<T>] = {};
    for (size_t row = 0; row < strip.rows && !strip.first; ++row) {
      std::copy_n(sums + row * strip.sums_stride, cols, edge[row]);
    }
    tile(strip, b, edge[0], kTileCols<T>);
    for (size_t row = 0; row < strip.rows; ++row) {
      std::copy_n(edge[row], cols, sums + row * strip.sums_stride);
    }
  }
}

size_t tile_width(size_t element_bytes) {
  return element_bytes == sizeof(double) ? kTileCols<double> : kTileCols<float>;
}

void multiply_f64(const Strip<double>& strip) { multiply_strip(strip); }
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
