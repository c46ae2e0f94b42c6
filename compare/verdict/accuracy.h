// The fourth layer: is the result as accurate as the claimed arithmetic would make it?
#pragma once

#include "ulpscope/compare/verdict/bound.h"
#include "ulpscope/compare/verdict/finding.h"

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

struct Scan;

// For a result that is within the bound.
Violation judge_accuracy(const Problem& problem, const Bound& bound, const MatrixView& got,
                         const Scan& scan, pthreadpool_t pool);

// Gives the verdict its figures of accuracy.
void measure_accuracy(const Problem& problem, const Bound& bound, const MatrixView& got,
                      const Survey& survey, pthreadpool_t pool, Verdict& verdict);

// The precision that a measured verdict's error is like, if it is all over the output and small
// enough to be one of precision.
Cause likeness(const Problem& problem, const Bound& bound, const MatrixView& got,
               const Survey& survey, pthreadpool_t pool, const Verdict& verdict);

}  // namespace ulpscope
