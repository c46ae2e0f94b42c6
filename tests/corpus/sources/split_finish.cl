// Adds up the parts from split_parts.cl, and applies the bias and the activation.
#include "activations.h"

kernel void finish(global const float* parts, global const float* bias, global float* c, int m,
                   int n, int count) {
  const int element = get_global_id(0);
  if (element >= m * n) return;
  const float shift = bias ? bias[element % n] : 0;
  float sum = 0;
  for (long part = 0; part < count; ++part) sum += parts[part * m * n + element];
  c[element] = activate(sum + (BIAS_PER_PART ? shift * count : shift));
}
