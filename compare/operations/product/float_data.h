// The values of each kind of floating-point data.
#pragma once

#include <span>

#include "ulpscope/compare/operations/product/quantised_data.h"
#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/problem/recipe.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/numbers.h"

namespace ulpscope {

// Consecutive elements of a factor. A line is a row of A or a column of B, and t counts along k.
struct FactorRun {
  size_t side;  // 0 for A, 1 for B.
  uint32_t line, t;
  bool along_k;
};

// Where an element of a stack's tensor is in the data. Each matrix has lines of its own, far from
// the others', and an even number on.
struct Position {
  uint32_t row, col;
};

inline Position position_of(const Tensor& tensor, bool lines_are_rows, uint32_t row, uint32_t col) {
  if (tensor.shape.size() <= 2) return {row, col};
  const auto rows = uint32_t(tensor.shape.rbegin()[1]);
  const uint32_t first_line = row / rows * 0x9E3779BAU;
  return lines_are_rows ? Position{first_line + row % rows, col}
                        : Position{row % rows, first_line + col};
}

// Where a one-hot line has its one: the first k, the last, and then anywhere.
inline uint32_t hot_position(Random random, uint32_t line, uint32_t k) {
  if (line >= 2) return random[line].between(0, int32_t(k - 1));
  return ((line ^ random[k].bits()) & 1) != 0 ? 0 : k - 1;
}

// Of C, or of a bias. Where an operation can have both, they differ.
inline Random addend_stream(const Recipe& recipe, bool is_bias) {
  return Random(recipe.seed)[is_bias && recipe.op->has_scalars ? 6 : 2];
}

class FloatData {
 public:
  explicit FloatData(const Recipe& recipe);

  void fill_factor(const FactorRun& run, std::span<float> values) const;
  // Its loops, which are compiled for each instruction set.
  inline void fill_run(const FactorRun& run, std::span<float> values) const;
  // Of C or the bias, which is one row or one column.
  [[nodiscard]] double addend(bool is_bias, uint32_t row, uint32_t col) const;
  // The power of two that a line's values are near, or that exact ones are multiples of.
  [[nodiscard]] double line_scale(size_t side, uint32_t line) const;
  [[nodiscard]] const Richness& richness(size_t side) const { return richness_[side]; }

 private:
  struct Range {
    int32_t low, high;
  };

  void plan_exact();
  void plan_quantised(double budget, double term);
  void plan_wide();
  void plan_scales();
  void bring_near(double size);
  [[nodiscard]] double line_sign(size_t side, uint32_t line) const;
  [[nodiscard]] double exact(size_t side, uint32_t line, uint32_t t) const;
  [[nodiscard]] double special(size_t side, uint32_t line, uint32_t t) const;
  [[nodiscard]] int32_t line_exponent(size_t side, uint32_t line) const;

  Recipe recipe_;
  uint32_t k_;
  Random elements_[2], lines_[2], shared_;
  Format formats_[4];  // What each operand can hold and the claim keeps.
  Format sums_, output_;

  Range integers_[2] = {};     // Of exact data.
  Richness richness_[2] = {};  // Of a quantised factor's.
  uint32_t period_ = 1;        // One in this many of a factor's values is not zero.
  size_t sparse_side_ = 0;
  uint32_t mirror_ = 0;   // This many terms are cancelled by as many more.
  bool cancels_ = false;  // Whether exact outputs must be small, though their sums are not.
  double corner_;         // The furthest from zero that the activation bends.
  uint32_t favours_positive_, turns_[2];  // Each is 1 or 0. A negative alpha turns A's lines.
  float scales_[2] = {1, 1};              // Powers of two that bring outputs near it.
  double typical_ = 0;                    // An output's size without those.
  Range exponents_[2] = {};               // Of wide data's lines.
  int32_t shift_ = 0;  // How far a power of two may move from one factor to the other.
};

}  // namespace ulpscope
