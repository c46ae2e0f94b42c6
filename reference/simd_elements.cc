// Loops that treat each element on its own.
#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/reference/simd_elements.cc"
#include <hwy/foreach_target.h>

#include <cmath>
#include <limits>

#include "ulpscope/reference/simd_load-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {
namespace {

constexpr Tag<double> kDoubles;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class T, Vector<T> (*kFunction)(Vector<T>)>
void transform(std::span<T> values) {
  constexpr Tag<T> kTag;
  T* at = values.data();
  size_t left = values.size();
  for (; left >= kLanesOf<T>; left -= kLanesOf<T>, at += kLanesOf<T>) {
    hn::StoreU(kFunction(hn::LoadU(kTag, at)), kTag, at);
  }
  if (left == 0) return;
  T last[kLanesOf<T>] = {};
  std::copy_n(at, left, last);
  hn::StoreU(kFunction(hn::LoadU(kTag, last)), kTag, last);
  std::copy_n(last, left, at);
}

Vector<double> flushed(Vector<double> value) {
  const auto subnormal = hn::Abs(value) < hn::Set(kDoubles, std::numeric_limits<float>::min());
  return hn::IfThenElse(subnormal, value & hn::SignBit(kDoubles), value);
}

template <class T>
Vector<T> finite_magnitude(Vector<T> value) {
  const Vector<T> magnitude = hn::Abs(value);
  return hn::IfThenElseZero(magnitude < hn::Set(Tag<T>(), kInfinity), magnitude);
}

Vector<float> coarse_magnitude(Vector<float> value) {
  const Bits dropped = splat((1 << (24 - kCoarseBits)) - 1);
  const Bits bits = hn::BitCast(kBits, finite_magnitude<float>(value));
  return hn::BitCast(kFloats, hn::AndNot(dropped, bits + dropped));
}

void flush_f64(std::span<double> values) { transform<double, flushed>(values); }
void magnitudes_f64(std::span<double> values) {
  transform<double, finite_magnitude<double>>(values);
}
void magnitudes_f32(std::span<float> values) { transform<float, coarse_magnitude>(values); }

void scale_and_add_f64(std::span<double> sums, double alpha, double beta, const double* c) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr size_t kStep = kLanesOf<double>;
  size_t i = 0;
  // Only a true FMA rounds once, unless the product is exact.
  for (; (HWY_NATIVE_FMA || alpha == 1) && i + kStep <= sums.size(); i += kStep) {
    const auto addend =
        c ? hn::Set(kDoubles, beta) * hn::LoadU(kDoubles, c + i) : hn::Zero(kDoubles);
    const auto sum = hn::MulAdd(hn::Set(kDoubles, alpha), hn::LoadU(kDoubles, &sums[i]), addend);
    hn::StoreU(hn::IfThenElse(hn::IsNaN(sum), hn::Set(kDoubles, kNan), sum), kDoubles, &sums[i]);
  }
  for (; i < sums.size(); ++i) {
    const double sum = std::fma(alpha, sums[i], c ? beta * c[i] : 0);
    sums[i] = std::isnan(sum) ? kNan : sum;
  }
}

void describe_f32(const float* panel, size_t rows, std::span<Line> lines) {
  for (size_t col = 0; col < lines.size(); col += kLanes) {
    // Magnitudes are ordered as their bits are. Taking one from those makes zero the largest.
    Bits any = splat(0), max = splat(0), min = splat(~0U), quantum = min;
    auto sums = values_of<double>(splat(0));
    for (size_t row = 0; row < rows; ++row) {
      const auto value = hn::Load(kFloats, panel + row * kMaxLanes + col);
      const auto magnitude = finite_magnitude<float>(value);
      const Bits bits = hn::BitCast(kBits, magnitude), below = bits - splat(1);
      // Less its last set bit, a number drops by its quantum. A power of two is its own.
      const auto power_of_two = (bits & splat(0x7FFFFF)) == splat(0);
      const auto rest = hn::BitCast(kFloats, hn::IfThenZeroElse(power_of_two, bits & below));
      quantum = hn::Min(quantum, hn::BitCast(kBits, magnitude - rest) - splat(1));
      min = hn::Min(min, below);
      max = hn::Max(max, bits);
      any = hn::Max(any, hn::BitCast(kBits, hn::Abs(value)));
      const auto wide = values_of<double>(bits);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] + wide[i];
    }
    double sum[kLanes];
    float found[4][kLanes];
    for (size_t i = 0; i < sums.size(); ++i)
      hn::StoreU(sums[i], kDoubles, sum + i * kLanesOf<double>);
    store(any, found[0]);
    store(max, found[1]);
    store(min + splat(1), found[2]);
    store(quantum + splat(1), found[3]);
    for (size_t i = 0; i < std::min(kLanes, lines.size() - col); ++i) {
      Line& line = lines[col + i];
      line.finite = line.finite && std::isfinite(found[0][i]);
      if (sum[i] == 0) continue;
      line.sum += sum[i];
      line.max = std::max<double>(line.max, found[1][i]);
      line.min = std::min<double>(line.min, found[2][i]);
      line.quantum = std::min<double>(line.quantum, found[3][i]);
    }
  }
}

struct Widener {
  const void* data;
  size_t first;
  std::span<double> values;

  template <Type kType>
  static HWY_INLINE void put(Bits bits, double* to) {
    if constexpr (is_integer(kType)) {
      int32_t lanes[kLanes];
      store(bits, lanes);
      std::copy_n(lanes, kLanes, to);
    } else {
      store(bits, to);
    }
  }

  template <Type kType>
  void run() const {
    const auto [from, start, to] = *this;
    size_t i = 0;
    for (; i + kLanes <= to.size(); i += kLanes) put<kType>(load<kType>(from, start + i), &to[i]);
    if (i == to.size()) return;
    double last[kLanes];
    put<kType>(gather<kType>(from, start + i, 1, to.size() - i), last);
    std::copy_n(last, to.size() - i, &to[i]);
  }
};

void widen_any(const void* data, Type type, size_t first, std::span<double> values) {
  with_float_type(type, Widener{data, first, values});
  with_integer_type(type, Widener{data, first, values});
}

// To nearest, ties to even.
template <int kShift>
HWY_INLINE Bits shift_rounded(Bits bits) {
  const Bits odd = hn::ShiftRight<kShift>(bits) & splat(1);
  return hn::ShiftRight<kShift>(bits + splat((1 << (kShift - 1)) - 1) + odd);
}

template <Type kType>
HWY_INLINE Bits encode_half(Bits bits) {
  const auto magnitude = hn::Abs(hn::BitCast(kFloats, bits));
  // Floats from 0.5 to 1 are as far apart as subnormal halves, so adding 0.5 rounds to those.
  const auto offset = hn::Set(kFloats, 0.5F);
  const Bits subnormal = hn::BitCast(kBits, magnitude + offset) - hn::BitCast(kBits, offset);
  const Bits normal = shift_rounded<13>(hn::BitCast(kBits, magnitude) - splat((127 - 15) << 23));
  const auto small = hn::RebindMask(kBits, magnitude < hn::Set(kFloats, 0x1p-14F));
  const Bits largest = splat(kType == Type::f16 ? 0x7C00 : 0x7FFF);
  return hn::IfThenElse(small, subnormal, hn::Min(normal, largest)) |
         (hn::ShiftRight<16>(bits) & splat(0x8000));
}

struct Narrower {
  std::span<const float> values;
  void* data;
  size_t first;

  template <Type kType>
  static HWY_INLINE void put(Bits bits, Stored<kType>* to) {
    const auto nan = hn::RebindMask(kBits, hn::IsNaN(hn::BitCast(kFloats, bits)));
    if constexpr (kType == Type::bf16) bits = shift_rounded<16>(bits);
    if constexpr (kType == Type::f16 || kType == Type::f16alt) bits = encode_half<kType>(bits);
    bits = hn::IfThenElse(nan, splat(nan_bits(kType)), bits);
    if constexpr (kType == Type::f32) {
      hn::StoreU(bits, kBits, to);
    } else {
      hn::StoreU(hn::TruncateTo(StoredTag<kType>(), bits), StoredTag<kType>(), to);
    }
  }

  template <Type kType>
  void run() const {
    const std::span<const float> from = values;
    auto* to = static_cast<Stored<kType>*>(data) + first;
    size_t i = 0;
    for (; i + kLanes <= from.size(); i += kLanes)
      put<kType>(load<Type::f32>(from.data(), i), to + i);
    if (i == from.size()) return;
    Stored<kType> last[kLanes];
    put<kType>(gather<Type::f32>(from.data(), i, 1, from.size() - i), last);
    std::copy_n(last, from.size() - i, to + i);
  }
};

void narrow_any(std::span<const float> values, Type type, void* data, size_t first) {
  with_float_type(type, Narrower{values, data, first});
}

}  // namespace
}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope::simd {

HWY_EXPORT(flush_f64);
void flush_subnormals(std::span<double> values) { HWY_DYNAMIC_DISPATCH(flush_f64)(values); }

HWY_EXPORT(magnitudes_f64);
void take_magnitudes(std::span<double> values) { HWY_DYNAMIC_DISPATCH(magnitudes_f64)(values); }

HWY_EXPORT(magnitudes_f32);
void take_magnitudes(std::span<float> values) { HWY_DYNAMIC_DISPATCH(magnitudes_f32)(values); }

HWY_EXPORT(scale_and_add_f64);
void scale_and_add(std::span<double> sums, double alpha, double beta, const double* c) {
  HWY_DYNAMIC_DISPATCH(scale_and_add_f64)(sums, alpha, beta, c);
}

HWY_EXPORT(describe_f32);
void describe_columns(const float* panel, size_t rows, std::span<Line> lines) {
  HWY_DYNAMIC_DISPATCH(describe_f32)(panel, rows, lines);
}

HWY_EXPORT(widen_any);
void widen(const void* data, Type type, size_t first, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(widen_any)(data, type, first, values);
}

HWY_EXPORT(narrow_any);
void narrow(std::span<const float> values, Type type, void* data, size_t first) {
  HWY_DYNAMIC_DISPATCH(narrow_any)(values, type, data, first);
}

}  // namespace ulpscope::simd
#endif
