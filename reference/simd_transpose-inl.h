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

// A whole vector from each of kLanes columns.
template <Type kType, class Element>
HWY_INLINE Square load_columns(const Element* column, size_t stride) {
  Square square{};
#pragma GCC unroll 16
  for (Bits& bits : square) {
    bits = load<kType>(column, 0);
    advance(column, stride);
  }
  return square;
}

// Gives a sink the rows of so many whole squares. Prefetches are spread among the rows, as a
// burst would stall.
template <Type kType, class Sink>
HWY_INLINE void scan_squares(const Stored<kType>* data, size_t stride, size_t squares, size_t ahead,
                             Sink& sink) {
  for (size_t i = 0; i < squares; ++i, data += kLanes) {
    const Square square = transposed(load_columns<kType>(data, stride));
    const auto* soon = data + ahead;
#pragma GCC unroll 16
    for (const Bits& row : square) {
      sink.take(row);
      prefetch(soon);
      advance(soon, stride);
    }
  }
}

// The same for 16-bit elements. Each square is transposed before the last one is used, so that the
// sink never waits for it.
template <Type kType, class Sink>
HWY_INLINE void scan_squares_of_halves(const uint16_t* data, size_t stride, size_t squares,
                                       size_t ahead, Sink& sink) {
  constexpr Tag<Stored<kType>> kHalves;
  HWY_ALIGN uint16_t buffers[2][kLanes][2 * kLanes];
  for (size_t i = 0; i <= squares; ++i) {
    if (i < squares) {
      const Square square =
          transposed_halves(load_columns<Type::i32>(data + i * 2 * kLanes, stride));
#pragma GCC unroll 16
      for (size_t j = 0; j < kLanes; ++j) {
        hn::Store(hn::BitCast(kHalves, square[j]), kHalves, buffers[i % 2][j]);
      }
    }
    if (i == 0) continue;
    const auto* soon = data + (i - 1) * 2 * kLanes + ahead;
#pragma GCC unroll 32
    for (size_t row = 0; row < 2 * kLanes; ++row) {
      sink.take(load<kType>(buffers[(i - 1) % 2][row / 8 * 4 + row % 4], row / 4 % 2 * kLanes));
      if (row % 2 != 0) continue;
      prefetch(soon);
      advance(soon, stride);
    }
  }
}

// The rows of a square at the edge of a matrix whose columns are contiguous, padded with zeros.
template <Type kType>
HWY_NOINLINE Square load_edge(const MatrixView& from, size_t first, size_t rows, size_t cols) {
  Square square{};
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
  constexpr bool kHalves = bit_width(kType) == 16 && kLanes > 1;
  constexpr size_t kRows = kHalves ? 2 * kLanes : kLanes;
  const size_t first = from.index(block.row, block.col), stride = from.col_stride;
  const size_t squares = bit_width(kType) >= 8 && block.cols == kLanes ? block.rows / kRows : 0;
  const auto* const data = static_cast<const Stored<kType>*>(from.data);
  if constexpr (kHalves) {
    scan_squares_of_halves<kType>(data + first, stride, squares, ahead, sink);
  } else if constexpr (bit_width(kType) >= 8) {
    scan_squares<kType>(data + first, stride, squares, ahead, sink);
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
