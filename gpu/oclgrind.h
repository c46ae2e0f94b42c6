// Reading what Oclgrind prints while it simulates a kernel.
#pragma once

#include <string>
#include <string_view>

namespace ulpscope {

// The first report that shows undefined behaviour, on one line, with the lines of `source` that it
// names. Empty if there is none. Reports that legal kernels also draw are left out.
std::string oclgrind_fault(std::string_view output, const std::string& source);

// Why Oclgrind gave up, as on a function that it lacks. Empty if it did not.
std::string oclgrind_limit(std::string_view output);

}  // namespace ulpscope
