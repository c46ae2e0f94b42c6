// The list of operations.
#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {

// Each is the function NAME_operation, in a folder beside this file.
#define ULPSCOPE_OPERATIONS(ROW) ROW(gemm) ROW(fully_connected) ROW(expand)

#define ULPSCOPE_DECLARE(name) Operation name##_operation();
ULPSCOPE_OPERATIONS(ULPSCOPE_DECLARE)

Operations operations() {
#define ULPSCOPE_COMPILE(name) compiled(name##_operation()),
  static const std::vector<Operation> kAll = {ULPSCOPE_OPERATIONS(ULPSCOPE_COMPILE)};
  return kAll;
}

}  // namespace ulpscope
