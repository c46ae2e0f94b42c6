// A stack of f32 GEMMs with grouped heads, a bias and a ReLU. The third dimension counts matrices.
typedef float Input;

// Each pair is for batch and heads.
#define PRODUCT_PARAMETERS                                                                 \
  GEMM_PARAMETERS, global const float *bias, uint heads, uint2 a_repeats, uint2 b_repeats, \
      ulong2 a_steps, ulong2 b_steps, ulong2 c_steps
#define PRODUCT                                                                                   \
  fused(gemm_product(                                                                             \
            a, b, c, alpha, beta, sizes,                                                          \
            offsets + (long4)(start(heads, a_repeats, a_steps), start(heads, b_repeats, b_steps), \
                              start(heads, (uint2)1, c_steps), 0),                                \
            strides),                                                                             \
        bias)

#include "gemm_product.h"

// Of the operand's matrix that serves this work-group.
INLINE long start(uint heads, uint2 repeats, ulong2 steps) {
  const uint matrix = get_group_id(2);
  return matrix / heads / repeats.x * steps.x + matrix % heads / repeats.y * steps.y;
}

INLINE Product fused(Product p, global const float* bias) {
  p.has_bias = p.has_relu = true;
  p.bias = bias;
  return p;
}

#if WIDTH == 4
#include "plain_tiles.h"
#else
#include "panels.h"
#endif
