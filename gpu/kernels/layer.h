// The arguments of a fully-connected layer, as a Product. INPUTS and WEIGHTS are Formats, and
// BIAS says whether there is a bias.
#pragma once

#include "product.h"

INLINE Factor layer_factor(global const void* data, Format format, int lines, int inputs) {
  const Factor factor = {data, format, true, lines, inputs, inputs % WIDTH == 0};
  return factor;
}

INLINE Product layer_product(global const void* input, global const void* weights,
                             global const Sum* bias, global Sum* output, int batch, int outputs,
                             int inputs) {
  Product p;
  p.a = layer_factor(input, INPUTS, batch, inputs);
  p.b = layer_factor(weights, WEIGHTS, outputs, inputs);
  p.m = batch;
  p.n = outputs;
  p.k = inputs;
  p.alpha = 1;
  p.beta = 0;
  p.has_bias = BIAS;
  p.bias = bias;
  p.has_relu = false;
  p.c = output;
  p.c_row_step = outputs;
  p.c_col_step = 1;
  p.c_aligned = outputs % WIDTH == 0;
  return p;
}
