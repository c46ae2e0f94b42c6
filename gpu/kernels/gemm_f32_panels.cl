// General f32 GEMM for CPUs.
typedef float Input;
#include "gemm_product.h"
#include "panels.h"
