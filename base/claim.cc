#include "ulpscope/base/claim.h"

namespace ulpscope {

Names names_of(Accumulate) {
  static constexpr std::string_view kNames[] = {"f32", "f16", "i32"};
  return kNames;
}

Names names_of(Rounding) {
  static constexpr std::string_view kNames[] = {"nearest", "truncate"};
  return kNames;
}

Names names_of(Inputs) {
  static constexpr std::string_view kNames[] = {"stored", "f16", "bf16", "tf32"};
  return kNames;
}

}  // namespace ulpscope
