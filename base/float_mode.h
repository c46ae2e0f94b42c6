// A program that is linked with -ffast-math flushes subnormals to zero on every thread, and any
// caller may have changed the rounding direction. The reference and the verdict need neither.
#pragma once

#include <cfenv>

namespace ulpscope {

// While it lives, this thread rounds to nearest and keeps subnormals, as do threads that it starts.
class StandardFloats {
 public:
  StandardFloats() {
    fegetmode(&callers_);
    fesetmode(FE_DFL_MODE);
  }
  StandardFloats(const StandardFloats&) = delete;
  StandardFloats& operator=(const StandardFloats&) = delete;
  ~StandardFloats() { fesetmode(&callers_); }

 private:
  femode_t callers_{};
};

}  // namespace ulpscope
