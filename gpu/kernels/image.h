// Reading and writing RGBA images. Half images go through half values where the device has them,
// and elsewhere through floats, which hold every half exactly.
#pragma once

#include "common.h"

// Outside the image every lane reads as zero.
constant sampler_t kSampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

#if HALF_IMAGES && defined(cl_khr_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half Lane;
typedef half4 Texel;
#define READ_TEXEL(image, x, y) read_imageh(image, kSampler, (int2)(x, y))
#define WRITE_TEXEL(image, x, y, texel) write_imageh(image, (int2)(x, y), texel)
#else
typedef float Lane;
typedef float4 Texel;
#define READ_TEXEL(image, x, y) read_imagef(image, kSampler, (int2)(x, y))
#define WRITE_TEXEL(image, x, y, texel) write_imagef(image, (int2)(x, y), texel)
#endif
