// Failures with one cause, gathered so that a broken kernel takes a screenful.
#pragma once

#include <string>
#include <vector>

#include "ulpscope/compare/run/result.h"

namespace ulpscope {

// What failures have in common when they are grouped, in words. Wrong values are one kind,
// whichever rule caught them.
std::string failure_kind(const Result& result);

struct FailureGroup {
  std::string kind;
  std::vector<const Result*> members;
  const Result* example = nullptr;      // One that shows the usual pattern, and is small.
  std::vector<std::string> patterns;    // The usual places and causes, each with its count.
  std::vector<const Verdict*> typical;  // The example's, and one with each usual cause.
};

// The largest group is first.
std::vector<FailureGroup> group_failures(const Row& row);

}  // namespace ulpscope
