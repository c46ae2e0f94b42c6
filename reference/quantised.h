// Factors that are stored as codes with scales. They are read in place, and never widened whole.
#pragma once

#include <cmath>
#include <span>
#include <string_view>

#include "ulpscope/base/quantisation.h"
#include "ulpscope/reference/tensor.h"

namespace ulpscope {

// What the elements of a group share.
struct Scales {
  double scale = 1, zero = 0, minimum = 0;

  // In fp64, which is exact for every block type, and for whole zeros with codes of up to 16 bits.
  [[nodiscard]] double operator()(double level) const { return scale * (level - zero) + minimum; }

  // Those that give this reading, of a level's magnitude if it is the magnitude.
  [[nodiscard]] Scales for_reading(Reading reading) const {
    if (reading == Reading::value) return *this;
    if (reading == Reading::offset) return {0, 0, (*this)(0)};
    return {std::abs(scale), -std::abs(zero), std::abs(minimum)};
  }
};

// A line is the k values of one row of A or one column of B. They count on through a stack.
class Quantised {
 public:
  Quantisation form;
  // Blocks are a row of bytes for each line. Other codes have the tensor's shape, and their scales
  // and zeros the same with groups for k.
  Tensor codes, scales, zeros;
  bool is_k_last = true;
  size_t k = 0, lines_in_matrix = 0;

  [[nodiscard]] size_t group_size() const { return form.group_size(k); }
  [[nodiscard]] size_t groups() const { return ceil_div(k, group_size()); }

  [[nodiscard]] uint32_t code(size_t line, size_t t) const;
  [[nodiscard]] double level(uint32_t code) const;
  [[nodiscard]] Scales scales_of(size_t line, size_t group) const;
  // As they are stored, before any subscale.
  [[nodiscard]] Scales stored_scales(size_t line, size_t group) const;

  // One field of every block, or the scales or the zeros.
  [[nodiscard]] Tensor field(std::string_view name) const;

  // From the window's corner along its first row. A run along k stays in one line.
  void read(const Window& from, std::span<double> values) const;
  [[nodiscard]] bool is_quick_downward() const;

 private:
  // Of element `t` of a line, in the matrix of the codes, or of the scales if `count` is `groups`.
  [[nodiscard]] std::pair<size_t, size_t> place(size_t line, size_t t, size_t count) const;
  [[nodiscard]] const uint8_t* block(size_t line, size_t t) const;
  void read_blocks(size_t line, size_t t, Reading reading, std::span<double> values) const;
};

// The values of `bytes`, whose last axis holds whole blocks. Throws an Error if it does not.
Tensor from_blocks(Tensor bytes, Type type);

struct Groups {
  // Either may be empty. Each has the codes' shape with groups for k, or is a single number. With
  // one group, that axis may be left out.
  Tensor scales = {}, zeros = {};
  int constant_zero = 0;
  size_t size = 0;  // Zero for what the shapes show: the power of two that fits, or an equal share.
};

// The values scale * (code - zero). k is the last axis, or else the one before it, as for gemm's b.
// Throws an Error if the shapes or the types do not fit.
Tensor from_groups(const Tensor& codes, const Groups& groups, bool is_k_last = true);

// Blocks always run along k. With `is_k_last` false this gives the same blocks as k by n, where
// `from_blocks` gives n by k. Any other tensor comes back as it is.
Tensor along_k(Tensor tensor, bool is_k_last);

// What a tensor's elements or codes are stored as.
inline Type stored_type(const MatrixView& matrix) {
  return matrix.window ? matrix.window.source->form.codes : matrix.type;
}

}  // namespace ulpscope
