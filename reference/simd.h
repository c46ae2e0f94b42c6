// The vectorised loops. Each runs on the best instruction set that the processor has, and gives the
// same bits on all of them. Highway is used only in the simd_* files that define them.
//
// T is double or float for floating-point operands, and uint32_t for integer ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ulpscope/reference/magnitude.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope::simd {

// The most lanes of 32 bits in any vector. Packed rows are padded to whole vectors of such lanes.
constexpr size_t kMaxLanes = 16;
constexpr size_t kTileRows = 6;

// A part of a matrix. Unlike a view, it can start in the middle of a byte.
struct Block {
  size_t row = 0, col = 0, rows = 0, cols = 0;
};

// A matrix cut into vertical strips that are each row-major: element (row, col) is at
// data[col / width * stride + row * width + col % width]. The width is whole vectors.
template <class T>
struct Panels {
  T* data;
  size_t width;
  size_t stride = 0;
};

// Decodes a block of a matrix of any layout. Rows are padded with zeros.
void pack(const MatrixView& from, const Block& block, const Panels<double>& to);
void pack(const MatrixView& from, const Block& block, const Panels<float>& to);
void pack(const MatrixView& from, const Block& block, const Panels<uint32_t>& to);

// Up to kTileRows rows of sums += a * b, with the terms of each sum in order.
template <class T>
struct Strip {
  const T* a;  // Row-major.
  size_t a_stride;
  Panels<T> b;  // As wide as `tile_cols` says.
  T* sums;      // Row-major.
  size_t sums_stride;
  size_t rows, cols, terms;
  bool first;  // The sums start at zero, and are not read.
};

// The width of the sums that are held in registers.
size_t tile_cols(size_t element_bytes);

// Every product must be exact in T, or wrap, so that fusing it with the addition changes nothing.
void multiply(const Strip<double>& strip);
void multiply(const Strip<float>& strip);
void multiply(const Strip<uint32_t>& strip);

// Replaces f32 subnormals with zeros of the same sign.
void flush_subnormals(std::span<double> values);

// Replaces finite values with their magnitudes, and others with zero. Floats are also rounded up to
// kCoarseBits significant bits, which makes their products exact; they must not be subnormal.
constexpr int kCoarseBits = 12;
void take_magnitudes(std::span<double> values);
void take_magnitudes(std::span<float> values);

// sum = fma(alpha, sum, beta * c), with a canonical NaN. A null `c` adds +0.
void scale_and_add(std::span<double> sums, double alpha, double beta, const double* c);

// Takes the columns of a packed panel, kMaxLanes wide, into the lines that describe them.
void describe_columns(const float* panel, size_t rows, std::span<Line> lines);

// As in format.h, for every type but f64.
void widen(const void* data, Type type, size_t first, std::span<double> values);
void narrow(std::span<const float> values, Type type, void* data, size_t first);

}  // namespace ulpscope::simd
