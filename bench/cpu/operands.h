// The operands of every benchmark.
#pragma once

#include <string>

#include "ulpscope/reference/tensor.h"

namespace ulpscope {

constexpr size_t kElements = size_t{1} << 27;
constexpr size_t kPiece = size_t{1} << 20;  // What a thread takes at a time.

// Every operand is a view of one of these arrays, each of kElements normal values.
struct Arrays {
  Tensor floats, halves;
};

Arrays make_arrays(pthreadpool_t pool);

struct Factors {
  std::string name;
  MatrixView a, b;

  [[nodiscard]] double flops() const { return 2.0 * a.rows * a.cols * b.cols; }
};

// A layer has its second factor transposed.
enum class Layout { gemm, layer };

// B comes from the start of its array, and A from the end. Integers are the floats' bits.
Factors factors(const Arrays& data, Layout layout, Type type, size_t m, size_t n, size_t k);

}  // namespace ulpscope
