// C = (A - its rows' zeros) (B - its columns' zeros) modulo 2^32, for signed bytes. B is
// column-major, which makes the product a layer.
#define BYTES
#define INPUTS kI8
#define WEIGHTS kI8
#define BIAS 0
#include "layer.h"

#define PRODUCT_PARAMETERS                                                \
  global const char *a, global const char *a_zeros, global const char *b, \
      global const char *b_zeros, global uint *c, int4 sizes
#define PRODUCT with_zeros(layer_product(a, b, 0, c, sizes.x, sizes.y, sizes.z), a_zeros, b_zeros)

INLINE Product with_zeros(Product p, global const char* a_zeros, global const char* b_zeros) {
  p.a.zeros = a_zeros;
  p.b.zeros = b_zeros;
  return p;
}

#if WIDTH == 4
#include "plain_tiles.h"
#else
#include "plain_dots.h"
#endif
