// What a device is asked to do, and so the phase in which it may be lost.
#pragma once

#include "ulpscope/base/names.h"

namespace ulpscope {

enum class Action { list, open, build, run, time, close };

inline Names names_of(Action) {
  static constexpr std::string_view kNames[] = {"list", "open", "build", "run", "time", "teardown"};
  return kNames;
}

}  // namespace ulpscope
