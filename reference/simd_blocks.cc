// Decodes GGUF's blocks, and packs quantised matrices for the engine.
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/reference/simd_blocks.cc"
#include <hwy/foreach_target.h>

#include "ulpscope/reference/block_scales.h"
#include "ulpscope/reference/simd_load-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {
namespace {

// One plane's bits of kLanes codes, from number `i` on.
template <Plane kPlane>
HWY_INLINE Bits load_plane(const uint8_t* block, size_t i) {
  constexpr uint32_t kMask = (1U << kPlane.bits) - 1;
  const Piece first = kPlane.piece(i);
  if constexpr (kPlane.width >= kMaxLanes) {
    return hn::ShiftRightSame(load<Type::u8>(block, first.byte), int(first.shift)) & splat(kMask);
  } else {
    static_assert(kPlane.bits == 1 && kPlane.width == 1);
    const uint32_t bits = load_word<uint16_t>(block + kPlane.at, i / 16) >> i % 16;
    return splat(bits) >> hn::Iota(kBits, 0) & splat(kMask);
  }
}

template <size_t kRow>
HWY_INLINE Vector<float> load_levels(const uint8_t* block, size_t i) {
  constexpr const BlockLayout& kLayout = kBlocks[kRow];
  constexpr Codes kCodes = kLayout.codes;
  Bits codes = load_plane<kCodes.low>(block, i);
  if constexpr (kCodes.high.bits != 0) {
    codes = codes | hn::ShiftLeft<kCodes.low.bits>(load_plane<kCodes.high>(block, i));
  }
  if constexpr (kCodes.is_signed) {
    const Bits sign = splat(1U << (kCodes.bits() - 1));
    codes = (codes ^ sign) - sign;
  }
  const auto whole = hn::BitCast(Tag<int32_t>(), codes);
  if constexpr (kLayout.levels.empty()) {
    return hn::ConvertTo(kFloats, whole);
  } else {
    static constexpr auto kLevels = [] {
      std::array<float, kMaxLanes> levels = {};
      std::ranges::copy(kBlocks[kRow].levels, levels.begin());
      return levels;
    }();
    if constexpr (kLanes == kMaxLanes) {
      return hn::TableLookupLanes(hn::LoadU(kFloats, kLevels.data()),
                                  hn::IndicesFromVec(kFloats, whole));
    } else {
      return hn::GatherIndex(kFloats, kLevels.data(), whole);
    }
  }
}

// A call to `decode` would spill every vector.
struct HalfDecoder {
  double operator()(uint16_t bits) const {
    return hn::GetLane(
        hn::BitCast(kFloats, decode_vector<Type::f16>(hn::Set(StoredTag<Type::f16>(), bits))));
  }
};

template <size_t kRow>
HWY_FLATTEN void decode_row(const uint8_t* blocks, size_t first, Reading reading,
                            std::span<double> values) {
  constexpr const BlockScales& kScales = kBlockScales[kRow];
  constexpr size_t kElements = kScales.layout.elements, kGroup = kScales.layout.group;
  const Bits kept = splat(reading == Reading::magnitude ? ~0U >> 1 : ~0U);
  const size_t end = first + values.size();
  double* to = values.data();
  for (size_t t = first; t < end;) {
    const uint8_t* const block = blocks + t / kElements * kScales.bytes;
    prefetch(block + 512);
    const Scales stored = kScales.of_block(block, HalfDecoder());
    do {
      const Scales own =
          kScales.of_group(block, stored, t % kElements / kGroup).for_reading(reading);
      const auto scale = hn::Set(kDoubles, own.scale), minimum = hn::Set(kDoubles, own.minimum);
      const auto zero = hn::Set(kFloats, float(own.zero));
      do {
        const Bits levels = hn::BitCast(kBits, load_levels<kRow>(block, t % kElements)) & kept;
        Values<double> wide =
            values_of<double>(hn::BitCast(kBits, hn::BitCast(kFloats, levels) - zero));
        // The product is exact, so it makes no difference whether this is fused.
        for (auto& part : wide) part = hn::MulAdd(scale, part, minimum);
        store_parts(wide.data(), to);
        to += kLanes;
        t += kLanes;
      } while (t % kGroup != 0 && t < end);
    } while (t % kElements != 0 && t < end);
  }
}

template <size_t... kRow>
constexpr auto decoders(std::index_sequence<kRow...>) {
  return std::array{&decode_row<kRow>...};
}

void decode_any(const uint8_t* blocks, Type type, size_t first, Reading reading,
                std::span<double> values) {
  static constexpr auto kDecoders = decoders(std::make_index_sequence<std::size(kBlocks)>());
  kDecoders[&layout_of(type) - kBlocks](blocks, first, reading, values);
}

template <class T>
HWY_INLINE T converted(double value) {
  if constexpr (std::is_integral_v<T>) {
    return T(int64_t(value));
  } else {
    return T(value);
  }
}

// It reads in the quick direction, for a vector's worth of columns at a time.
template <class T>
void pack_values(const MatrixView& from, const Block& block, const Panels<T>& to) {
  const auto start = [&](size_t row, size_t col) {
    return to.data + col / to.width * to.stride + row * to.width + col % to.width;
  };
  if (has_contiguous_columns(from)) {
    const MatrixView lines = from.transposed();
    double runs[kLanes][kRun];
    for (size_t col = 0; col < block.cols; col += kLanes) {
      for (size_t row = 0; row < block.rows; row += kRun) {
        const size_t count = std::min(kRun, block.rows - row);
        for (size_t i = 0; i < kLanes; ++i) {
          if (col + i >= block.cols) std::fill_n(runs[i], count, 0);
          if (col + i < block.cols) {
            lines.read_run(block.col + col + i, block.row + row, {runs[i], count});
          }
        }
        T* out = start(row, col);
        for (size_t j = 0; j < count; ++j, out += to.width) {
          for (size_t i = 0; i < kLanes; ++i) out[i] = converted<T>(runs[i][j]);
        }
      }
    }
    return;
  }
  for (size_t row = 0; row < block.rows; ++row) {
    for (size_t col = 0; col < block.cols; col += kRun) {
      const size_t count = std::min(kRun, block.cols - col);
      double run[kRun + kLanes];
      from.read_run(block.row + row, block.col + col, {run, count});
      std::fill_n(run + count, kLanes, 0);
      for (size_t j = 0; j < count; j += kLanes) {
        T* const out = start(row, col + j);
        for (size_t i = 0; i < kLanes; ++i) out[i] = converted<T>(run[j + i]);
      }
    }
  }
}

void pack_values_f64(const MatrixView& from, const Block& block, const Panels<double>& to) {
  pack_values(from, block, to);
}
void pack_values_f32(const MatrixView& from, const Block& block, const Panels<float>& to) {
  pack_values(from, block, to);
}
void pack_values_u32(const MatrixView& from, const Block& block, const Panels<uint32_t>& to) {
  pack_values(from, block, to);
}

}  // namespace
}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope::simd {

HWY_EXPORT(decode_any);
void decode_blocks(const uint8_t* blocks, Type type, size_t first, Reading reading,
                   std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(decode_any)(blocks, type, first, reading, values);
}

HWY_EXPORT(pack_values_f64);
void pack_quantised(const MatrixView& from, const Block& block, const Panels<double>& to) {
  HWY_DYNAMIC_DISPATCH(pack_values_f64)(from, block, to);
}

HWY_EXPORT(pack_values_f32);
void pack_quantised(const MatrixView& from, const Block& block, const Panels<float>& to) {
  HWY_DYNAMIC_DISPATCH(pack_values_f32)(from, block, to);
}

HWY_EXPORT(pack_values_u32);
void pack_quantised(const MatrixView& from, const Block& block, const Panels<uint32_t>& to) {
  HWY_DYNAMIC_DISPATCH(pack_values_u32)(from, block, to);
}

}  // namespace ulpscope::simd
#endif
