// What every built-in kernel shares.
#pragma once

// OpenCL C has no templates. Their place is taken by INLINE functions whose arguments are constant
// at each call: once the loops are unrolled, private arrays become registers.
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")

#define KERNEL(x, y) kernel __attribute__((reqd_work_group_size(x, y, 1)))

INLINE int ceildiv(int count, int step) { return (count + step - 1) / step; }
