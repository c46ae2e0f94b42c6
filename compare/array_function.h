// A function of whole arrays, as in an array library, which may keep them on a device.
#pragma once

#include <stdexcept>

#include "ulpscope/compare/host_subject.h"

namespace ulpscope {

// An argument: a strided view of guarded memory. Elements narrower than a byte are viewed as the
// bytes that hold them, and blocks as a row of bytes for each line along k.
struct ArrayView {
  std::string keyword;  // Empty for a positional argument.
  Tensor memory;        // Its bytes, guards included.
  Type type;
  Shape shape, strides;  // These and the offset count elements.
  size_t offset;
};

struct ArrayCall {
  std::vector<ArrayView> arrays;
  std::optional<Times> times;
  std::optional<std::pair<float, float>> scalars;  // alpha and beta.
};

// The function failed, which is that case's result. Later lines of the message are a traceback.
struct Raised : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Each step may throw a Raised or a Shortage. Any other exception ends the check.
class ArrayFunction {
 public:
  // Copies the memories to the device, and makes the arguments.
  virtual void load(const ArrayCall& call) = 0;
  // Calls it so many times, and then waits for the device.
  virtual void call(size_t count) = 0;
  // Copies the memories back.
  virtual void store() = 0;
  // What the last call returned.
  virtual Tensor result() = 0;
  virtual bool device_is_alive() = 0;

 protected:
  ~ArrayFunction() = default;
};

// docs/python.md gives their meaning.
struct ArrayCheckOptions : FunctionCheckOptions {
  std::string device;
  bool usual_claims = false;
  bool out = false, scalars = false, strided = false;
  size_t batch_axes = 0;
  bool broadcast = false, grouped = false;
};

// The function outlives it. Once the device is lost, preparing a case throws Interrupted.
std::unique_ptr<HostSubject> array_subject(ArrayFunction& function,
                                           const ArrayCheckOptions& options);

// The options with the loosest claim that is usual, if that is not the one they have.
std::optional<ArrayCheckOptions> with_tensor_cores(const ArrayCheckOptions& options);

// As `check_function`.
Run check_arrays(ArrayFunction& function, const ArrayCheckOptions& options);

}  // namespace ulpscope
