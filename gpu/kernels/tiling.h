// How a GPU's work-groups share a product. The first dimension counts tiles of C. When those are
// too few to fill the device, the second splits k into parts of `span` terms: each part's sums go
// to `partials`, and a second launch adds them in order. The third counts the matrices of a stack.
//
// The including file defines PRODUCT_PARAMETERS and PRODUCT.
#pragma once

#include "product.h"

// The first row and column of this group's tile. Groups run down bands of BAND tiles, so that those
// at work together share rows of A and columns of B in the cache.
INLINE int2 tile_origin(Product p, int rows, int cols) {
  const uint down = ceildiv(p.m, rows), across = ceildiv(p.n, cols), group = get_group_id(0);
  const uint top = group / (BAND * across) * BAND, height = min(down - top, (uint)BAND);
  const uint in_band = group - top * across;
  return (int2)((top + in_band % height) * rows, in_band / height * cols);
}

// The same product, but storing bare sums in this part's slice of `partials`.
INLINE Product writing_to_partials(Product p, global Sum* partials) {
  p.c_row_step = ceildiv(p.n, WIDTH) * WIDTH;
  p.c_col_step = 1;
  p.c = partials + (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * p.m * p.c_row_step;
  p.c_aligned = true;
  p.alpha = 1;
  p.beta = 0;
  p.has_bias = p.has_relu = false;
  return p;
}

// A work-item makes one vector of C.
KERNEL(ITEMS, 1)
void add_parts(PRODUCT_PARAMETERS, global const Vector* partials, int parts) {
  const Product p = PRODUCT;
  const uint across = ceildiv(p.n, WIDTH), index = get_global_id(0), count = p.m * across;
  if (index >= count) return;
  partials += get_group_id(2) * parts * count;
  Vector sums = 0;
#pragma unroll 8
  for (int part = 0; part < parts; ++part) sums += partials[part * count + index];
  store_vector(p, index / across, index % across * WIDTH, sums);
}
