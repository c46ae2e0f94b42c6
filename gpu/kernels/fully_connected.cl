// output = input weights^T (+ bias), with weights in the Format WEIGHTS and everything else f32.
#define INPUTS kF32
#include "layer.h"

#define PRODUCT_PARAMETERS                                                          \
  global const float *input, global const uchar *weights, global const float *bias, \
      global float *output, int4 sizes
#define PRODUCT layer_product(input, weights, bias, output, sizes.x, sizes.y, sizes.z)

#include "plain_dots.h"

// A GPU takes larger batches through tiles in local memory.
#if WIDTH == 4
#include "plain_tiles.h"
#endif
