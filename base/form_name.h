// Generated kernels are known by their names, in stored runs too.
#pragma once

#include <string_view>

namespace ulpscope {

// No other kernel's name has a slash.
constexpr bool is_form_name(std::string_view kernel) { return kernel.starts_with("form/"); }

// What reports call all of a run's forms together.
constexpr std::string_view kAllForms = "forms";

}  // namespace ulpscope
