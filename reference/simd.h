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

inline bool has_contiguous_columns(const MatrixView& matrix) {
  return matrix.row_stride == 1 && matrix.col_stride != 1;
}

// How many elements ahead to prefetch when reading straight through memory.
constexpr size_t stream_distance(Type type) { return 1024 * 8 / bit_width(type); }

// Decodes a block of a matrix of any layout, and pads its rows with zeros. Meanwhile it prefetches
// the elements that lie `ahead` places after those it reads.
void pack(const MatrixView& from, const Block& block, const Panels<double>& to, size_t ahead = 0);
void pack(const MatrixView& from, const Block& block, const Panels<float>& to, size_t ahead = 0);
void pack(const MatrixView& from, const Block& block, const Panels<uint32_t>& to, size_t ahead = 0);

// The same for a quantised matrix.
void pack_quantised(const MatrixView& from, const Block& block, const Panels<double>& to);
void pack_quantised(const MatrixView& from, const Block& block, const Panels<float>& to);
void pack_quantised(const MatrixView& from, const Block& block, const Panels<uint32_t>& to);

// From element number `first` of a row of blocks. That and the count are multiples of kMaxLanes.
void decode_blocks(const uint8_t* blocks, Type type, size_t first, Reading reading,
                   std::span<double> values);

// Up to kTileRows rows of sums += a * b, with the terms of each sum in order.
template <class T>
struct Strip {
  const T* a;  // Row-major.
  size_t a_stride;
  Panels<T> b;  // As wide as `tile_cols` says.
  T* sums;      // Row-major.
  size_t sums_stride;
  size_t rows, cols, terms;
  bool first;              // The sums start at zero, and are not read.
  bool must_fuse = false;  // Products are not exact, as with a quantised factor's wide values.
};

// The width of the sums that are held in registers.
size_t tile_cols(size_t element_bytes);

// Unless the strip says otherwise, every product must be exact in T, or wrap, so that fusing it
// with the addition changes nothing.
void multiply(const Strip<double>& strip);
void multiply(const Strip<float>& strip);
void multiply(const Strip<uint32_t>& strip);

// sums += a * block, for a single row `a`, with the terms of each sum in order.
void multiply_row(const double* a, const MatrixView& b, const Block& block, double* sums);

// Replaces f32 subnormals with zeros of the same sign.
void flush_subnormals(std::span<double> values);

// Replaces finite values with their magnitudes, and others with zero. Floats are also rounded up to
// kCoarseBits significant bits, which makes their products exact; they must not be subnormal.
constexpr int kCoarseBits = 12;
void take_magnitudes(std::span<double> values);
void take_magnitudes(std::span<float> values);

// sum = fma(alpha, sum, beta * c), with a canonical NaN. A null `c` adds +0.
void scale_and_add(std::span<double> sums, double alpha, double beta, const double* c);

// Writes a line for each column of the block. Their sums are not yet rounded up.
void describe_columns(const MatrixView& matrix, const Block& block, Line* lines);

// As in format.h, for every type but f64.
void widen(const void* data, Type type, size_t first, std::span<double> values);
void narrow(std::span<const float> values, Type type, void* data, size_t first);

}  // namespace ulpscope::simd
