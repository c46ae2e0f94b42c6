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

template <class T, Vector<T> (*kFunction)(Vector<T>)>
void transform(std::span<T> values) {
  constexpr Tag<T> kTag;
  for (size_t i = 0; i < values.size(); i += kLanesOf<T>) {
    const size_t count = std::min(kLanesOf<T>, values.size() - i);
    store_first(kFunction(load_first(kTag, &values[i], count)), kTag, &values[i], count);
  }
}

Vector<double> flushed(Vector<double> value) {
  const auto subnormal = hn::Abs(value) < hn::Set(kDoubles, std::numeric_limits<float>::min());
  return hn::IfThenElse(subnormal, value & hn::SignBit(kDoubles), value);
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

struct Widener {
  const void* data;
  size_t first;
  std::span<double> values;

  template <Type kType>
  static HWY_INLINE void put(Bits bits, double* to) {
    if constexpr (is_integer(kType)) {
      std::conditional_t<kType == Type::u32, uint32_t, int32_t> lanes[kLanes];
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
HWY_INLINE Bits encode_narrow(Bits bits) {
  constexpr Format kFormat = format_of(kType);
  constexpr int kDropped = 24 - kFormat.precision;
  if constexpr (kExponentShift<kType> == 0) return shift_rounded<kDropped>(bits);
  const auto magnitude = hn::Abs(hn::BitCast(kFloats, bits));
  // Floats from here on are as far apart as the type's subnormals, so adding this rounds to those.
  const auto offset = hn::Set(kFloats, kFormat.min_subnormal() * 0x1p23);
  const Bits subnormal = hn::BitCast(kBits, magnitude + offset) - hn::BitCast(kBits, offset);
  const Bits normal =
      shift_rounded<kDropped>(hn::BitCast(kBits, magnitude) - splat(kExponentShift<kType>));
  const auto small = hn::RebindMask(kBits, magnitude < hn::Set(kFloats, kFormat.min_normal()));
  return hn::IfThenElse(small, subnormal, hn::Min(normal, splat(overflow_bits(kType)))) |
         (hn::ShiftRight<32 - bit_width(kType)>(bits) & splat(sign_bit(kType)));
}

struct Narrower {
  std::span<const float> values;
  void* data;
  size_t first;

  template <Type kType>
  static HWY_INLINE void put(Bits bits, Stored<kType>* to) {
    const auto nan = hn::RebindMask(kBits, hn::IsNaN(hn::BitCast(kFloats, bits)));
    if constexpr (kType != Type::f32) bits = encode_narrow<kType>(bits);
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
    for (; i + kLanes <= from.size(); i += kLanes) {
      put<kType>(load<Type::f32>(from.data(), i), to + i);
    }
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
