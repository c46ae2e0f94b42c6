// The whole suite against any C++ callable, with no OpenCL. Link ulpscope::compare.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ulpscope/base/activation.h"
#include "ulpscope/base/claim.h"
#include "ulpscope/base/quantisation.h"
#include "ulpscope/compare/report/terminal.h"
#include "ulpscope/compare/run/result.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {

// One case, as a function is given it. What the function asks for gets tested: alpha is 1, beta is
// 0 and an operand is packed, unless it asks. An unknown name throws an Error.
class Call {
 public:
  // A size such as "m", or a leading dimension such as "a_stride", in elements.
  virtual int64_t operator[](std::string_view variable) const = 0;
  [[nodiscard]] virtual float alpha() const = 0;
  [[nodiscard]] virtual float beta() const = 0;

  // An operand's first element, or null for a bias that is left out. T is as wide as its type, or
  // a byte, or anything for blocks. A quantised factor also has its fields, such as "b.scale".
  template <class T = float>
  [[nodiscard]] T* data(std::string_view operand) const {
    return static_cast<T*>(address(operand, sizeof(T)));
  }

 protected:
  ~Call() = default;
  [[nodiscard]] virtual void* address(std::string_view operand, size_t element_bytes) const = 0;
};

using Function = std::function<void(const Call&)>;

struct FunctionCheckOptions {
  std::string op = "gemm";
  std::map<std::string, Type> types = {};      // By operand. The others are f32.
  std::vector<std::string> column_major = {};  // The other operands are row-major.
  Claim claim = {};                            // Integer operands need none.
  bool bias = false, bias_by_row = false;
  Activation activation = {};
  std::string mode = {};
  std::vector<std::string> requirements = {};  // As `requires` in a kernel file.
  Suite suite = Suite::quick;
  std::vector<std::string> cases = {};  // If there are any, they replace the suite.
  uint64_t seed = 1;
  pthreadpool_t pool = nullptr;                     // For the reference.
  std::string name = "function";                    // In reports.
  bool flush = false;                               // Subnormals may count as zero.
  bool progress = false;                            // Shown on standard error.
  std::map<std::string, Quantisation> groups = {};  // By factor. Blocks need only their type.
};

// Calls the function on this thread, and diagnoses what fails. An exception from it is that case's
// failure. Throws an Error for a mistake in the options.
Run check_function(const Function& function, const FunctionCheckOptions& options = {});

}  // namespace ulpscope
