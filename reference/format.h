// Floating-point formats, and conversion between them and double.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ulpscope/base/type.h"

namespace ulpscope {

// Loops that decode elements take runs of at most this many, which stay in the first-level cache.
constexpr size_t kRun = 256;

// The exact value of an element's stored bits, for types up to 32 bits wide.
double decode(Type type, uint32_t bits);

// The bits of the nearest value, ties to even, in one rounding. NaN becomes the positive quiet NaN;
// with no infinity, f16alt saturates and e4m3 gives its NaN. Integer types take whole numbers and
// keep the low bits.
uint32_t encode(Type type, double value);

// Truncates, and sets the last bit if that lost anything. Rounding the result to a narrower format
// then gives what rounding `value` itself would.
float round_to_odd(double value);

// Decodes the elements of `data` from number `first` on. Vectorised.
void widen(const void* data, Type type, size_t first, std::span<double> values);

// Encodes `values` into a floating-point type, from element number `first` on. Vectorised.
void narrow(std::span<const float> values, Type type, void* data, size_t first);

}  // namespace ulpscope
