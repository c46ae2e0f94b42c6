// Judging an output against the reference. Needs no OpenCL.
#pragma once

#include <functional>
#include <optional>

#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/finding.h"

namespace ulpscope {

// What whoever ran the kernel knows, beyond its output.
struct JudgeOptions {
  std::optional<uint32_t> poison = {};  // The bits that outputs started as.
  // Where a NaN with these bits came from, if it kept the payload of some memory's poison.
  std::function<Cause(uint32_t)> origin = {};
  Breach breach = {};
  bool second_run = false;  // The same case has just passed.
  bool striped = false;     // The data differs from line to line, and so makes patterns of its own.
  bool thorough = false;    // Also give the figures of accuracy. This decides nothing.
};

// Throws an Error if `got` has the wrong shape, or a type that the problem cannot give.
Verdict judge(const Problem& problem, const Arithmetic& arithmetic, const Tensor& got,
              pthreadpool_t pool, const JudgeOptions& options = {});

}  // namespace ulpscope
