// How expand maps one axis, of `size` elements made `times` as long. With REPEAT the copies of an
// element are neighbours; without it the whole axis is laid down again and again.
#pragma once

#include "common.h"

INLINE uint source_of(uint target, uint size, uint times) {
  return REPEAT ? target / times : target % size;
}

INLINE uint target_of(uint source, uint copy, uint size, uint times) {
  return REPEAT ? source * times + copy : copy * size + source;
}
