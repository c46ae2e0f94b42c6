// The faults of a stack: an output made from the wrong matrix of a factor.
#include <cmath>

#include "ulpscope/compare/operations/product/inquiry.h"
#include "ulpscope/compare/verdict/location.h"

namespace ulpscope {
namespace {

// From the number of a matrix of the output to that of a factor's.
using Choice = std::function<size_t(size_t side, size_t matrix)>;

Prediction made_from(const Product& product, Choice choose) {
  return [&product, choose = std::move(choose)](const Witness& w) {
    const size_t m = product.rows(), matrix = w.row / m;
    return sum_of(
        terms_of(product, w.row, w.col, {choose(0, matrix) * m + w.row % m, choose(1, matrix)}));
  };
}

// One factor's index along one axis is change(the output's index), and all else is right.
Prediction with_index(const Product& product, size_t side, size_t axis,
                      const std::function<size_t(size_t)>& change) {
  return made_from(
      product, [&stack = product.stack, side, axis, change](size_t own, size_t matrix) {
        if (own != side) return stack.source(own, matrix);
        const Shape shape = stack.shape();
        const size_t at = coordinates(matrix, shape)[axis],
                     step = element_count(std::span(shape).subspan(axis + 1));
        return stack.source(
            side, matrix - at * step + change(at) * stack.axes[axis].repeats[side] * step);
      });
}

Cause along_an_axis(const Inquiry& inquiry, size_t side, const std::string& factor) {
  const Stack& stack = inquiry.product.stack;
  for (size_t axis = 0; axis < stack.axes.size(); ++axis) {
    const size_t own = stack.axes[axis].size / stack.axes[axis].repeats[side];
    const std::string label = axis != 0 && axis + 1 == stack.axes.size() ? "heads" : "batch";
    if (Cause found = inquiry.first_of(
            {{{Fault::axis_ignored, {factor, label}},
              own > 1,
              with_index(inquiry.product, side, axis, [](size_t) { return 0; })},
             {{Fault::tiled_matrices, {factor, label}},
              own > 1 && own < stack.axes[axis].size,
              with_index(
                  inquiry.product, side, axis, [own](size_t at) { return at % own; })}})) {
      return found;
    }
  }
  return {};
}

// `sides` has a bit for each factor that takes the matrices as if heads were outermost, or whose
// own lie so.
Cause with_swapped_axes(const Inquiry& inquiry, unsigned sides, const std::string& factors) {
  const Stack& stack = inquiry.product.stack;
  if (stack.axes.size() != kStackAxes) return {};
  for (const size_t inner : {stack.axes[0].size, stack.axes[1].size}) {
    const auto choose = [&, inner](size_t side, size_t matrix) {
      const size_t swapped = matrix % inner * (stack.count() / inner) + matrix / inner;
      return stack.source(side, (sides >> side & 1) != 0 ? swapped : matrix);
    };
    if (Cause found = inquiry.first_of(
            {{{Fault::swapped_axes, {factors}}, true, made_from(inquiry.product, choose)}})) {
      return found;
    }
  }
  return {};
}

// Each witness is made from some other matrix: one near the right one, or near the first. Without
// a `side`, both factors are those of another output.
Cause any_other_matrix(const Inquiry& inquiry, std::optional<size_t> side,
                       const std::string& factor) {
  constexpr size_t kReach = 16;
  const Product& product = inquiry.product;
  const size_t count = side ? product.stack.count(*side) : product.stack.count();
  Cause cause;
  for (const Witness& w : inquiry.witnesses) {
    const size_t place = w.row / product.rows(),
                 right = side ? product.stack.source(*side, place) : place;
    const auto fits = [&](size_t other) {
      const auto choose = [&](size_t own, size_t matrix) {
        return own == side ? other : product.stack.source(own, side ? matrix : other);
      };
      return std::abs(product.activation(made_from(product, choose)(w)) - w.got) <= w.tolerance;
    };
    std::optional<size_t> found;
    for (size_t i = 0; i < std::min(count, 2 * kReach) && !found; ++i) {
      for (const size_t other : {(right + count - std::min(kReach, count) + i) % count, i}) {
        if (fits(other)) found = other;
      }
    }
    if (!found) return {};
    if (!cause) cause = {Fault::wrong_matrix, {factor}, 0, double(*found), double(right)};
  }
  const double tried = double(std::min(count, 4 * kReach));
  return inquiry.chance_of_a_fit() * std::pow(tried, inquiry.witnesses.size()) < 0.01 ? cause
                                                                                      : Cause{};
}

}  // namespace

Cause stack_fault(const Inquiry& inquiry) {
  if (inquiry.product.stack.count() == 1 || !inquiry.dense || inquiry.is_clamped) return {};
  const Names names = inquiry.problem.operands.op->operands;
  const std::string factors[] = {std::string(names[0]), std::string(names[1])};
  for (const size_t side : {0, 1}) {
    if (Cause found = along_an_axis(inquiry, side, factors[side])) return found;
    if (Cause found = with_swapped_axes(inquiry, 1U << side, factors[side])) return found;
  }
  if (Cause found = with_swapped_axes(inquiry, 3, "each factor")) return found;
  if (Cause found = any_other_matrix(inquiry, 0, factors[0])) return found;
  if (Cause found = any_other_matrix(inquiry, 1, factors[1])) return found;
  return any_other_matrix(inquiry, std::nullopt, "each factor");
}

}  // namespace ulpscope
