// Reads a matrix whose columns are contiguous, row by row. Compiled once for each target.
#if defined(ULPSCOPE_SIMD_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ULPSCOPE_SIMD_TRANSPOSE_INL_H
#undef ULPSCOPE_SIMD_TRANSPOSE_INL_H
#else
#define ULPSCOPE_SIMD_TRANSPOSE_INL_H
#endif

#include "ulpscope/reference/simd_load-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ulpscope::simd::HWY_NAMESPACE {

using Square = std::array<Bits, kLanes>;

// Each round swaps one bit of the vector's number with one of the lane's. The first rounds move
// lanes between blocks of 128 bits; the last two, which are cheaper, work within those blocks.
HWY_INLINE Square transposed(Square square) {
#if HWY_TARGET != HWY_SCALAR
  constexpr size_t kBlocks = kLanes / 4;
#pragma GCC unroll 2
  for (size_t round = 1; round < kBlocks; round *= 2) {
    const Square in = square;
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes / 2; ++i) {
      const size_t low = i / 4 * 8 + i % 4;
      square[i] = hn::ConcatEven(kBits, in[low + 4], in[low]);
      square[i + kLanes / 2] = hn::ConcatOdd(kBits, in[low + 4], in[low]);
    }
  }
  const Square in = square;
#pragma GCC unroll 4
  for (size_t block = 0; block < kBlocks; ++block) {
    const Bits* v = &in[4 * block];
    const Bits low02 = hn::InterleaveLower(kBits, v[0], v[2]);
    const Bits low13 = hn::InterleaveLower(kBits, v[1], v[3]);
    const Bits high02 = hn::InterleaveUpper(kBits, v[0], v[2]);
    const Bits high13 = hn::InterleaveUpper(kBits, v[1], v[3]);
    square[block] = hn::InterleaveLower(kBits, low02, low13);
    square[block + kBlocks] = hn::InterleaveUpper(kBits, low02, low13);
    square[block + 2 * kBlocks] = hn::InterleaveLower(kBits, high02, high13);
    square[block + 3 * kBlocks] = hn::InterleaveUpper(kBits, high02, high13);
  }
#endif
  return square;
}

// Transposes columns of 16-bit elements before they are decoded, which halves the shuffles: pairs
// of neighbours in a row move as one lane. Each vector then holds two rows that are four apart.
HWY_INLINE Square transposed_halves(const Square& columns) {
  Square pairs = columns;
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 8
  for (size_t i = 0; i < kLanes / 2; ++i) {
    constexpr Tag<uint16_t> kHalves;
    const auto left = hn::BitCast(kHalves, columns[2 * i]);
    const auto right = hn::BitCast(kHalves, columns[2 * i + 1]);
    pairs[i] = hn::BitCast(kBits, hn::InterleaveLower(kHalves, left, right));
    pairs[i + kLanes / 2] = hn::BitCast(kBits, hn::InterleaveUpper(kHalves, left, right));
  }
#endif
  return transposed(pairs);
}

// A whole vector from each of kLanes columns, transposed.
template <Type kType>
struct Rows {
  static constexpr bool kHalves = bit_width(kType) == 16 && kLanes > 1;
  static constexpr size_t kCount = kHalves ? 2 * kLanes : kLanes;
  Square square;

  HWY_INLINE void read(const Stored<kType>* column, size_t stride) {
    Square columns;
#pragma GCC unroll 16
    for (Bits& bits : columns) {
      bits = load < kHalves ? Type::i32 : kType > (column, 0);
      advance(column, stride);
    }
    square = kHalves ? transposed_halves(columns) : transposed(columns);
  }

  HWY_INLINE Bits operator[](size_t row) const {
    if (!kHalves) return square[row];
    return load<kType>(&square[row / 8 * 4 + row % 4], row / 4 % 2 * kLanes);
  }
};

// The rows of a square at the edge of a matrix whose columns are contiguous, padded with zeros.
template <Type kType>
HWY_NOINLINE Square load_edge(const MatrixView& from, size_t first, size_t rows, size_t cols) {
  Square square;
  for (size_t i = 0; i < kLanes; ++i) {
    square[i] =
        i < cols ? gather<kType>(from.data, first + i * from.col_stride, 1, rows) : splat(0);
  }
  return transposed(square);
}

// Calls sink.take(bits) in order for the rows of a block that is at most kLanes wide, and meanwhile
// prefetches the elements that lie `ahead` places later.
template <Type kType, class Sink>
HWY_INLINE Sink scan_columns(const MatrixView& from, const Block& block, size_t ahead, Sink sink) {
  constexpr size_t kRows = Rows<kType>::kCount;
  const size_t first = from.index(block.row, block.col), stride = from.col_stride;
  const size_t squares = bit_width(kType) >= 8 && block.cols == kLanes ? block.rows / kRows : 0;
  const auto* const data = static_cast<const Stored<kType>*>(from.data);
  // Each square is read before the last one is used, so that the sink never waits for it.
  Rows<kType> buffers[2];
  for (size_t i = 0; i <= squares; ++i) {
    if (i < squares) buffers[i % 2].read(data + first + i * kRows, stride);
    if (i == 0) continue;
    const Rows<kType>& rows = buffers[(i - 1) % 2];
    const auto* soon = data + first + (i - 1) * kRows + ahead;
#pragma GCC unroll 32
    for (size_t row = 0; row < kRows; ++row) {
      sink.take(rows[row]);
      if (row % (kRows / kLanes) != 0) continue;
      prefetch(soon);
      advance(soon, stride);
    }
  }
  for (size_t row = squares * kRows; row < block.rows; row += kLanes) {
    const size_t rows = std::min(kLanes, block.rows - row);
    const Square square = load_edge<kType>(from, first + row, rows, block.cols);
#pragma GCC unroll 1
    for (size_t i = 0; i < rows; ++i) sink.take(square[i]);
  }
  return sink;
}

}  // namespace ulpscope::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
