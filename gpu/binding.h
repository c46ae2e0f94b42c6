// A kernel with one case's values put in: where each element lies, and what to launch.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ulpscope/gpu/device.h"
#include "ulpscope/gpu/kernel.h"
#include "ulpscope/gpu/protocol.h"
#include "ulpscope/gpu/session.h"

namespace ulpscope {

// Where an operand's elements lie in its buffer or image. A tensor is a matrix of n*c*h rows.
struct Placement {
  size_t rows = 0, cols = 0;
  size_t count = 0;  // Elements in the memory, gaps included.
  size_t width = 0, height = 0;

  // Element (row, col) is number first + row * row_stride + col * col_stride, unless `row_starts`
  // gives where each row starts, or `positions` where each element is.
  size_t first = 0, row_stride = 0, col_stride = 0;
  std::vector<size_t> row_starts, positions;

  [[nodiscard]] bool is_strided() const { return row_starts.empty() && positions.empty(); }
  [[nodiscard]] size_t position(size_t row, size_t col) const {
    if (!positions.empty()) return positions[row * cols + col];
    return (row_starts.empty() ? first + row * row_stride : row_starts[row]) + col * col_stride;
  }
};

// The leading dimension of an operand with no gaps.
int64_t packed_stride(const Kernel& kernel, const Sizes& sizes, size_t operand);

// Throws an Error if a blocked layout leaves its buffer or uses a position twice.
Placement place(const Kernel& kernel, const Variables& variables, size_t operand);

Program program_of(const Kernel& kernel);

// Why the device cannot run this kernel at all, or nothing.
std::string unsupported(const Kernel& kernel, const Device& device);

// Throws an Error with file and line if a launch does not fit the compiled program.
void require_fit(const Kernel& kernel, const Build& build);

// Memories are numbered as arguments number them, and an absent bias has one all the same. Throws
// an Error with file and line if an expression has no sensible value or no launch admits the case.
Job make_job(const Kernel& kernel, const Build& build, const Device& device,
             const Variables& variables, float alpha, float beta);

// The device's limit that the job passes, where that is no fault of the kernel. `refusal` is the
// driver's answer, once there is one.
std::string exceeded_limit(const Kernel& kernel, const Build& build, const Device& device,
                           const Variables& variables, const Job& job, const Reply& refusal = {});

// The name of an operand or a scratch buffer.
std::string memory_name(const Kernel& kernel, size_t memory);

}  // namespace ulpscope
