// What differs between the operations: how an item's sums are filled, and where each result goes.
#pragma once

#include "ulpscope/gpu/forms/draft.h"

namespace ulpscope::forms {

struct OperationCode {
  Text rows, cols;  // m and n, as expressions of the kernel file.
  Text keys;        // Lines of the kernel file that only this operation has.

  // Declares m, n, and whatever else the source needs of the case.
  void (*declare_sizes)(Draft&);
  void (*fill_sums)(Draft&);
  // Stores one result, which lies inside the m by n matrix.
  void (*put)(Draft&, const Text& row, const Text& col, const Text& value);
};

OperationCode product_operation(const Form& form);
OperationCode expand_operation(const Form& form);

}  // namespace ulpscope::forms
