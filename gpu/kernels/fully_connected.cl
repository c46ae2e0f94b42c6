// output = input weights^T (+ bias), with weights in the Format WEIGHTS and everything else f32.
#include "product.h"

#define PRODUCT_PARAMETERS                                                          \
  global const float *input, global const uchar *weights, global const float *bias, \
      global float *output, int4 sizes
#define PRODUCT layer_product(input, weights, bias, output, sizes.x, sizes.y, sizes.z)

INLINE Factor layer_factor(global const void* data, Format format, int lines, int inputs) {
  const Factor factor = {data, format, true, lines, inputs, inputs % WIDTH == 0};
  return factor;
}

INLINE Product layer_product(global const float* input, global const uchar* weights,
                             global const float* bias, global float* output, int batch, int outputs,
                             int inputs) {
  Product p;
  p.a = layer_factor(input, kF32, batch, inputs);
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

#include "dots.h"

// A GPU takes larger batches through tiles in local memory.
#if WIDTH == 4
#include "register_tiles.h"
#endif
