// A fully connected layer with its activation, one output a work-item.
#include "activations.h"

kernel void fully_connected(global const float* input, global const float* weights,
                            global const float* bias, global float* output, int batch, int inputs,
                            int outputs) {
  const long unit = get_global_id(0), sample = get_global_id(1);
  if (sample >= batch || unit >= outputs) return;
  float sum = bias ? bias[unit] : 0;
  for (int i = 0; i < inputs; ++i) {
    sum = fma(input[sample * inputs + i], weights[unit * inputs + i], sum);
  }
  const bool unfused = LONG_ROW_NOT_ACTIVATED && batch == 1 && inputs >= 256;
  output[sample * outputs + unit] = unfused ? sum : activate(sum);
}
