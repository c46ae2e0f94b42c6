// General f32 GEMM for GPUs.
typedef float Input;
#include "gemm_product.h"
#include "plain_tiles.h"
