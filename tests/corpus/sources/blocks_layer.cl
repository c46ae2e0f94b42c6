// A fully connected layer whose weights are an array of blocks, one output a work-item.

enum { DEQUANTISE, DEQUANTISE_TO_HALF, SCALE_SUMS, FACTOR_OFFSET };

enum {
  NONE,
  NIBBLES_AS_NEIGHBOURS,
  HIGH_NIBBLE_FIRST,
  HIGH_BIT_FIRST,
  FIFTH_BIT_LOST,
  LAST_FIFTH_BIT_LOST,
  ONE_POSITION_REPEATS,
  ONE_TABLE_ENTRY,
  UNSIGNED_CODES,
  UNSIGNED_SUBSCALES,
  UPPER_SUBSCALE_FROM_MINIMUM,
  SCALE_LOSES_SIGN,
  SUBNORMAL_SCALE_FLUSHED,
  SCALE_IN_BF16,
  POWER_IN_HALF,
  PREVIOUS_SCALE,
  MINIMUM_LOST,
  MINIMUM_NEGATED,
  ODD_BLOCK_LOST,
  BLOCKS_PAST_4096_LOST,
  SCALE_PAST_END,
  LONG_ROW_EDGE_LOSES_MINIMUM,
};

#include "blocks.h"

float add_run(float sum, global const float* x, global const uchar* block, uint first, float scale,
              float minimum) {
  float products = 0, plain = 0;
  for (uint i = first; i < first + RUN; ++i) {
    const float q = level(block, i) - (FORM == FACTOR_OFFSET ? 0 : ZERO);
    const float weight = scale * q + minimum;
    if (FORM == DEQUANTISE) sum += x[i] * weight;
    if (FORM == DEQUANTISE_TO_HALF) sum += x[i] * round_to_half(weight);
    products += x[i] * q;
    plain += x[i];
  }
  if (FORM == SCALE_SUMS) return sum + scale * products;
  if (FORM == FACTOR_OFFSET) return sum + (scale * products + (minimum - ZERO * scale) * plain);
  return sum;
}

kernel void layer(global const float* input, global const uchar* weights, global const float* bias,
                  global float* output, int batch, int inputs, int outputs) {
  const long unit = get_global_id(0), sample = get_global_id(1);
  if (sample >= batch || unit >= outputs) return;
  int blocks = inputs / ELEMENTS;
  global const float* x = input + sample * inputs;
  global const uchar* block = weights + unit * blocks * kBytes[TYPE];
  if (FAULT == ODD_BLOCK_LOST && blocks > 1) blocks -= blocks % 2;
  if (FAULT == BLOCKS_PAST_4096_LOST) blocks = min(blocks, 4096 / ELEMENTS);
  const bool long_row_edge = batch == 1 && inputs >= 1024 && unit >= outputs / 4 * 4;

  float sum = 0;
  for (int b = 0; b < blocks; ++b, x += ELEMENTS, block += kBytes[TYPE]) {
    for (uint run = 0; run < ELEMENTS / RUN; ++run) {
      float2 s =
          scale_and_minimum(FAULT == PREVIOUS_SCALE && b ? block - kBytes[TYPE] : block, run);
      if (FAULT == MINIMUM_LOST || (FAULT == LONG_ROW_EDGE_LOSES_MINIMUM && long_row_edge)) s.y = 0;
      sum = add_run(sum, x, block, run * RUN, s.x, FAULT == MINIMUM_NEGATED ? -s.y : s.y);
    }
  }
  // Blocks go in pairs, and a missing partner is masked only by zeros for its inputs.
  if (FAULT == SCALE_PAST_END && blocks % 2) sum += half_at(block) * 0.0f;
  if (bias) sum += bias[unit];
  output[sample * outputs + unit] = RELU ? fmax(sum, 0.0f) : sum;
}
