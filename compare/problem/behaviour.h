// The mathematics of an operation. Each folder in compare/operations supplies one.
#pragma once

#include <vector>

#include "ulpscope/base/contract.h"
#include "ulpscope/compare/problem/design.h"
#include "ulpscope/compare/problem/recipe.h"

namespace ulpscope {

class Bound;
struct Cause;

// A shape of a suite, and the kinds of data to try it on.
struct Draft {
  Sizes sizes;
  std::vector<Data> data;
};

struct Behaviour {
  // Of operands that are all there. Throws an Error that names them if their shapes disagree.
  Sizes (*sizes)(const Operands& operands);
  // Its result is row-major.
  Tensor (*reference)(const Operands& operands, pthreadpool_t pool, Flush flush);
  // The sums that the verdict bounds. An operation that copies has none.
  Product (*product)(const Operands& operands) = nullptr;

  // Makes an input, in the shape that `tensor_shape` gives.
  Tensor (*input)(const Recipe& recipe, size_t operand, pthreadpool_t pool);

  // A suite's main shapes, and all that it tries on one implementation whatever the seed.
  std::vector<Sizes> (*shapes)(Suite suite);
  std::vector<Draft> (*drafts)(Suite suite, const Contract& contract);
  Design design;
  // What `bench` times by default.
  std::vector<Sizes> timed;

  // The known fault that explains the `wrong` outputs. `bound` is null unless the problem rounds.
  Cause (*cause)(const Problem& problem, const Bound* bound, const Tensor& got,
                 std::span<const size_t> wrong);
};

Operations operations();

// Throws an Error that lists the choices.
inline Op operation(std::string_view name) { return find_operation(operations(), name); }

}  // namespace ulpscope
