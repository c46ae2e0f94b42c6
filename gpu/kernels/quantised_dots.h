// The dot products of dots.h for quantised weights. An item takes a piece of each line at a time.
// Part of quantised_layer.h.
#pragma once

#include "dots.h"

// Each weight is dequantised once, and serves every row.
INLINE void add_dequantised(Product p, int first_row, int rows, int cols, uint piece,
                            const Piece* weights, Partial* partials) {
  UNROLL for (int first = 0; first < PIECE; first += WIDTH) {
    Vector values[FEW_COLS];
    UNROLL for (int j = 0; j < cols; ++j) values[j] = dequantise(weights[j], first);
    UNROLL for (int i = 0; i < rows; ++i) {
      const Vector inputs = load_inputs(p, first_row + i, piece, first);
      UNROLL for (int j = 0; j < cols; ++j) {
        partials[i * cols + j] = add_products(partials[i * cols + j], inputs, values[j]);
      }
    }
  }
}

#if WIDTH == 4
// With one row, scaling each run's sum saves a multiplication for each weight.
INLINE void add_scaled_sums(Product p, int row, int cols, uint piece, const Piece* weights,
                            float* sums) {
  UNROLL for (int first = 0; first < PIECE; first += RUN) {
    const float4 low = load_inputs(p, row, piece, first);
    const float4 high = load_inputs(p, row, piece, first + 4);
    const float input_sum = add_products(0, low + high, 1);
    UNROLL for (int j = 0; j < cols; ++j) {
      float sum = add_products(0, low, centred_codes(weights[j], first));
      sum = add_products(sum, high, centred_codes(weights[j], first + 4));
      sums[j] += by_run(weights[j].scales, first).x * sum;
      if (HAS_MINIMUM) sums[j] -= by_run(weights[j].minimums, first).x * input_sum;
    }
  }
}
#endif

// The same piece of `cols` lines, unless it is past their end.
INLINE void load_lines(Product p, int first_line, int cols, uint piece, Packed* packed) {
  if (piece >= (uint)p.k / PIECE) return;
  UNROLL for (int j = 0; j < cols; ++j) packed[j] = load_weights(p, first_line + j, piece);
}

INLINE void sum_terms(Product p, int2 first, int rows, int cols, int lanes, float* sums) {
  Partial partials[MAX_DOTS];
  UNROLL for (int i = 0; i < rows * cols; ++i) partials[i] = 0;
  // On a GPU the next pieces are on their way while the present ones are multiplied.
  const bool ahead = lanes > 1;
  const uint count = (uint)p.k / PIECE;
  Packed packed[FEW_COLS];
  if (ahead) load_lines(p, first.y, cols, get_local_id(0), packed);
  for (uint piece = get_local_id(0); piece < count; piece += lanes) {
    if (!ahead) load_lines(p, first.y, cols, piece, packed);
    Piece weights[FEW_COLS];
    UNROLL for (int j = 0; j < cols; ++j) weights[j] = unpack(packed[j], piece % PIECES);
    if (ahead) load_lines(p, first.y, cols, piece + lanes, packed);
#if WIDTH == 4
    if (rows == 1) {
      add_scaled_sums(p, first.x, cols, piece, weights, partials);
      continue;
    }
#endif
    add_dequantised(p, first.x, rows, cols, piece, weights, partials);
  }
  UNROLL for (int i = 0; i < rows * cols; ++i) sums[i] = total(partials[i]);
}
