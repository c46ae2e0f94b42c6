// The fourth layer: is the result as accurate as the claimed arithmetic would make it?
#pragma once

#include <string>

#include "ulpscope/compare/verdict/bound.h"

namespace ulpscope {

// A result fails where its error is over this many times the worst legal form's.
constexpr double kAccuracyMargin = 8;

// The part of an error that underflow and the output's rounding do not explain, as a share of S.
inline double excess(double error, double absolute, double scale) {
  return ((error > absolute) & (scale > 0)) ? (error - absolute) / scale : 0;
}

// Where the excess is greatest, from a pass over all outputs.
struct Survey {
  double max = 0;
  size_t element = 0, row = 0, col = 0;
  double rms = 0;
};

struct Accuracy {
  std::string failure;      // Empty if it passes.
  bool widespread = false;  // It fails, and not through a few outputs alone.
  int cut_bits = 0;         // What the inputs were seen to be cut to, if they were.
  double detectable = 0;    // The least RMS of error / S that would have failed.
  // The significant bits, of the inputs or else of the sums, that would explain the error.
  double input_bits = 0, sum_bits = 0;
  double detectable_bits = 0;  // Of the inputs.
};

// Unless `thorough`, it stops as soon as the result is sure to pass, and then reports no figures.
Accuracy judge_accuracy(const Problem& problem, const Claim& claim, const Bound& bound,
                        const MatrixView& got, const Survey& survey, bool thorough,
                        pthreadpool_t pool);

}  // namespace ulpscope
