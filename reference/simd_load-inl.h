// Loads elements of any type into vectors. Compiled once for each target.
#if defined(ULPSCOPE_SIMD_LOAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ULPSCOPE_SIMD_LOAD_INL_H
#undef ULPSCOPE_SIMD_LOAD_INL_H
#else
#define ULPSCOPE_SIMD_LOAD_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "ulpscope/reference/bits.h"
#include "ulpscope/reference/simd.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr size_t kLanesOf = hn::MaxLanes(Tag<T>());

// Decoded elements: the bits of floats, or integers.
using Bits = Vector<uint32_t>;
constexpr Tag<uint32_t> kBits;
constexpr Tag<float> kFloats;
constexpr Tag<double> kDoubles;
constexpr size_t kLanes = kLanesOf<uint32_t>;
static_assert(kMaxLanes % kLanes == 0);

HWY_INLINE Bits splat(uint32_t bits) { return hn::Set(kBits, bits); }

// Whether masked loads and stores leave the other lanes' memory untouched.
constexpr bool kHasMasks = HWY_TARGET == HWY_AVX3 && !HWY_MEM_OPS_MIGHT_FAULT;

// Reads `count` lanes and no more, and clears the rest.
template <class D>
HWY_INLINE hn::Vec<D> load_first(D tag, const hn::TFromD<D>* from, size_t count) {
  if (count == hn::Lanes(tag)) return hn::LoadU(tag, from);
  if constexpr (kHasMasks) {
    return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
  } else {
    hn::TFromD<D> lanes[hn::MaxLanes(D())] = {};
    std::memcpy(lanes, from, std::min(count * sizeof *from, sizeof lanes));
    return hn::LoadU(tag, lanes);
  }
}

template <class D>
HWY_INLINE void store_first(hn::Vec<D> vector, D tag, hn::TFromD<D>* to, size_t count) {
  if (count == hn::Lanes(tag)) return hn::StoreU(vector, tag, to);
  if constexpr (kHasMasks) {
    hn::BlendedStore(vector, hn::FirstN(tag, count), tag, to);
  } else {
    hn::TFromD<D> lanes[hn::MaxLanes(D())];
    hn::StoreU(vector, tag, lanes);
    std::memcpy(to, lanes, std::min(count * sizeof *to, sizeof lanes));
  }
}

template <Type kType>
using Stored = Word<bit_width(kType)>;
template <Type kType>
using StoredTag = hn::Rebind<Stored<kType>, Tag<uint32_t>>;

// What turns the exponent of a narrow float into f32's.
template <Type kType>
constexpr uint32_t kExponentShift = (126 + format_of(kType).min_exponent) << 23;

// For any float with fewer exponent bits than f32. Highway's portable conversion of halves knows no
// infinity.
template <Type kType>
HWY_INLINE Bits decode_narrow(Bits stored) {
  constexpr Format kFormat = format_of(kType);
  const Bits magnitude = stored & splat(sign_bit(kType) - 1);
  const auto whole = hn::ConvertTo(kFloats, hn::BitCast(Tag<int32_t>(), magnitude));
  const Bits subnormal = hn::BitCast(kBits, whole * hn::Set(kFloats, kFormat.min_subnormal()));
  const Bits normal =
      hn::ShiftLeft<24 - kFormat.precision>(magnitude) + splat(kExponentShift<kType>);
  const Bits exponent = magnitude & splat(~0U << (kFormat.precision - 1));
  Bits bits = hn::IfThenElse(exponent == splat(0), subnormal, normal);
  if constexpr (kFormat.has_specials) {
    bits = hn::IfThenElse(exponent == splat(overflow_bits(kType)), bits | splat(0x7F800000), bits);
  } else if constexpr (kFormat.ends_in_nan) {
    bits = hn::IfThenElse(magnitude == splat(nan_bits(kType)), splat(nan_bits(Type::f32)), bits);
  }
  return bits | hn::ShiftLeft<32 - bit_width(kType)>(stored ^ magnitude);
}

template <Type kType>
HWY_INLINE Bits decode_vector(hn::Vec<StoredTag<kType>> stored) {
  constexpr int kSpare = 32 - bit_width(kType);
  if constexpr (kSpare == 0) {
    return stored;
  } else if constexpr (kType == Type::f16 && HWY_TARGET != HWY_SCALAR) {
    const hn::Rebind<hwy::float16_t, StoredTag<kType>> halves;
    return hn::BitCast(kBits, hn::PromoteTo(kFloats, hn::BitCast(halves, stored)));
  } else if constexpr (encoding(kType).numbers == Numbers::unsigned_integer) {
    return hn::PromoteTo(kBits, stored);
  } else if constexpr (is_integer(kType)) {
    const Bits sign = splat(sign_bit(kType));
    return (hn::PromoteTo(kBits, stored) ^ sign) - sign;
  } else if constexpr (kExponentShift<kType> == 0) {
    return hn::ShiftLeft<kSpare>(hn::PromoteTo(kBits, stored));
  } else {
    return decode_narrow<kType>(hn::PromoteTo(kBits, stored));
  }
}

// Up to kLanes elements that lie `stride` apart, then zeros.
template <Type kType>
HWY_NOINLINE Bits gather(const void* data, size_t first, size_t stride, size_t count) {
  constexpr StoredTag<kType> kStored;
  if (bit_width(kType) >= 8 && stride == 1) {
    const auto* start = static_cast<const Stored<kType>*>(data) + first;
    return decode_vector<kType>(load_first(kStored, start, count));
  }
  Stored<kType> lanes[kLanes] = {};
  for (size_t i = 0; i < std::min(count, kLanes); ++i) {
    lanes[i] = bit_width(kType) < 8 ? load_field(data, bit_width(kType) % 8, first + i * stride)
                                    : load_word<Stored<kType>>(data, first + i * stride);
  }
  return decode_vector<kType>(hn::LoadU(kStored, lanes));
}

// kLanes neighbouring elements.
template <Type kType>
HWY_INLINE Bits load(const void* data, size_t first) {
  if constexpr (bit_width(kType) < 8) {
    return gather<kType>(data, first, 1, kLanes);
  } else {
    const auto* start = static_cast<const Stored<kType>*>(data) + first;
    return decode_vector<kType>(hn::LoadU(StoredTag<kType>(), start));
  }
}

// kLanes values of T, which takes two vectors if T is double. On Arm, GCC cannot inline a vector's
// constructor into an implicit one, so arrays like this must not be default-initialised.
template <class T>
constexpr size_t kParts = kLanes / kLanesOf<T>;
template <class T>
using Values = std::array<Vector<T>, kParts<T>>;

template <class T>
HWY_INLINE Values<T> values_of(Bits bits) {
  if constexpr (!std::is_same_v<T, double>) {
    return {hn::BitCast(Tag<T>(), bits)};
  } else {
    const auto floats = hn::BitCast(kFloats, bits);
#if HWY_TARGET == HWY_SCALAR
    return {hn::PromoteTo(Tag<T>(), floats)};
#else
    const hn::Half<Tag<float>> half;
    return {hn::PromoteTo(Tag<T>(), hn::LowerHalf(half, floats)),
            hn::PromoteTo(Tag<T>(), hn::UpperHalf(half, floats))};
#endif
  }
}

template <class T>
HWY_INLINE void store_parts(const Vector<T>* parts, T* to) {
  for (size_t i = 0; i < kParts<T>; ++i) hn::StoreU(parts[i], Tag<T>(), to + i * kLanesOf<T>);
}

template <class T>
HWY_INLINE void store(Bits bits, T* to) {
  store_parts<T>(values_of<T>(bits).data(), to);
}

// Zero for an infinity or a NaN.
template <class T>
HWY_INLINE Vector<T> finite_magnitude(Vector<T> value) {
  const Vector<T> magnitude = hn::Abs(value);
  return hn::IfThenElseZero(magnitude < hn::Set(Tag<T>(), HUGE_VALF), magnitude);
}

// Starts to bring an address into the L2 cache. It need not be valid.
HWY_INLINE void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

template <Type kType>
HWY_INLINE void prefetch(const void* data, size_t index) {
  prefetch(static_cast<const char*>(data) + index * bit_width(kType) / 8);
}

// Moves a pointer out of the compiler's sight, which would otherwise keep every step of an unrolled
// loop in a register of its own, and spill them.
template <class T>
HWY_INLINE void advance(T*& pointer, size_t step) {
  pointer += step;
  asm volatile("" : "+r"(pointer)::"memory");
}

// Calls body.run<type>() for an integer type, or else for a floating-point one up to 32 bits wide.
// Bodies are structs, because some compilers build a lambda without the target's instruction set.
template <bool kInteger, class Body, size_t kRow = 0>
HWY_INLINE void with_type(Type type, const Body& body) {
  if constexpr (kRow < std::size(kEncodings)) {
    constexpr Type kType = kEncodings[kRow].type;
    if constexpr ((kInteger ? is_integer(kType) : is_float(kType)) && bit_width(kType) <= 32) {
      if (type == kType) return body.template run<kType>();
    }
    with_type<kInteger, Body, kRow + 1>(type, body);
  }
}

template <class Body>
HWY_INLINE void with_float_type(Type type, const Body& body) {
  with_type<false>(type, body);
}

template <class Body>
HWY_INLINE void with_integer_type(Type type, const Body& body) {
  with_type<true>(type, body);
}

}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
