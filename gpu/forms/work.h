// The statements of a form's kernel, from its sizes to its last store.
#pragma once

#include "ulpscope/gpu/forms/operations.h"

namespace ulpscope::forms {

void write_work(Draft& draft, const OperationCode& operation);

}  // namespace ulpscope::forms
