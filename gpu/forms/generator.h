// From a form to its kernel.
#pragma once

#include <string>

#include "ulpscope/gpu/forms/form.h"

namespace ulpscope::forms {

struct Files {
  std::string toml;  // A kernel file, whose source is "kernel.cl".
  std::string source;

  bool operator==(const Files&) const = default;
};

Files generate(const Form& form);

// The form without the parameters that make no difference to its files.
Form pruned(Form form);

}  // namespace ulpscope::forms
