// A fully connected layer, one output a work-item. WEIGHTS is the format it decodes.
#include "numbers.h"

enum { F32, F16, F16ALT, BF16 };

enum {
  NONE,
  BIAS_LOSES_A_BIT,
  BIAS_BY_SAMPLE,
  BIAS_ONCE_A_SLICE,
  BIAS_ONLY_IN_WHOLE_QUADS,
  BATCH_OF_ONE_LOSES_TAIL,
  INPUT_IN_HALF,
  RELU,
  F16ALT_WITHOUT_SUBNORMALS,
};

float decode_f16alt(ushort bits) {
  const int exponent = (bits >> 10) & 31, fraction = bits & 1023;
  const bool normal = exponent > 0 || FAULT == F16ALT_WITHOUT_SUBNORMALS;
  const float size =
      normal ? (1024 + fraction) * as_float((exponent + 127 - 25) << 23) : fraction * 0x1p-24f;
  return bits & 0x8000 ? -size : size;
}

float load_weight(global const void* weights, int at) {
  if (WEIGHTS == F16) return vload_half(at, (global const half*)weights);
  if (WEIGHTS == F16ALT) return decode_f16alt(((global const ushort*)weights)[at]);
  if (WEIGHTS == BF16) return as_float((uint)((global const ushort*)weights)[at] << 16);
  return ((global const float*)weights)[at];
}

float load_bias(global const float* bias, int sample, int unit, int inputs, int outputs) {
  if (!bias) return 0;
  if (FAULT == BIAS_LOSES_A_BIT) return cut_to(bias[unit], 23);
  if (FAULT == BIAS_BY_SAMPLE) return bias[(unit + sample) % outputs];
  if (FAULT == BIAS_ONCE_A_SLICE) return bias[unit] * ((inputs + 1023) / 1024);
  if (FAULT == BIAS_ONLY_IN_WHOLE_QUADS && unit >= outputs / 4 * 4) return 0;
  return bias[unit];
}

kernel void fully_connected(global const float* input, global const void* weights,
                            global const float* bias, global float* output, int batch, int inputs,
                            int outputs) {
  const int unit = get_global_id(0), sample = get_global_id(1);
  if (sample >= batch || unit >= outputs) return;
  const float shift = load_bias(bias, sample, unit, inputs, outputs);
  const bool loses_tail = FAULT == BATCH_OF_ONE_LOSES_TAIL && batch == 1 && inputs > 64;
  const int end = loses_tail ? inputs / 4 * 4 : inputs;
  float sum = BIAS_FIRST ? shift : 0;
  for (int i = 0; i < end; ++i) {
    float x = input[sample * inputs + i];
    if (FAULT == INPUT_IN_HALF) x = round_to_half(x);
    sum = fma(x, load_weight(weights, unit * inputs + i), sum);
  }
  if (!BIAS_FIRST) sum += shift;
  output[sample * outputs + unit] = FAULT == RELU && sum < 0 ? 0 : sum;
}
