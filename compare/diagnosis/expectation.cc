#include "ulpscope/compare/diagnosis/expectation.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/verdict/accuracy.h"
#include "ulpscope/compare/verdict/bound.h"

namespace ulpscope {
namespace {

bool is_within(double got, const ExpectedElement& element) {
  return got == element.value || std::abs(got - element.value) <= element.tolerance;
}

// The proven bound. Where infinities or overflow leave a choice, only a wrong output is checked.
void allow_rounding(const Trial& trial, const Bound& bound, Expectation& expectation) {
  const size_t cols = expectation.cols;
  const auto got = [&](size_t i) {
    return trial.got.empty() ? expectation.elements[i].value
                             : trial.got.matrix().at(i / cols, i % cols);
  };
  const Rule rule = trial.result.verdict ? trial.result.verdict->rule : Rule::none;
  std::vector<Allowance> allowances;
  double worst = 0;
  for (ExpectedElement& element : expectation.elements) {
    const size_t i = allowances.size(), row = i / cols, col = i % cols;
    const Allowance allowance = allowances.emplace_back(bound.at(row, col));
    element.tolerance = std::isfinite(element.value) ? allowance.total : 0;
    const auto excuses = [&](double value) {
      return bound.excuse(row, col, value) != Excuse::none;
    };
    // The verdict accepts an overflow of the sums only if some legal order has it.
    const bool is_right = is_within(got(i), element) ||
                          (rule == Rule::special ? bound.excuse(row, col, got(i)) == Excuse::granted
                                                 : excuses(got(i)));
    const bool has_choice = excuses(NAN) || excuses(INFINITY) || excuses(-INFINITY) ||
                            (std::isnan(element.value) && trial.problem->operands.activation);
    if (is_right && has_choice) {
      element.tolerance = INFINITY;
    } else {
      const double error = std::abs(got(i) - element.value);
      worst = std::max(worst, excess(error, allowance.absolute, allowance.scale));
    }
  }
  if (rule != Rule::accuracy) return;
  // Such errors are within the bound, and several times those of any legal kernel.
  for (size_t i = 0; i < allowances.size(); ++i) {
    double& tolerance = expectation.elements[i].tolerance;
    if (std::isinf(tolerance)) continue;
    tolerance = std::min(tolerance, allowances[i].absolute + worst / 2 * allowances[i].scale);
  }
}

// Images do not promise to keep a NaN's payload, or a subnormal.
void allow_images(Type type, Expectation& expectation) {
  for (ExpectedElement& element : expectation.elements) {
    const double size = std::abs(element.value);
    if (size != 0 && !(size >= format_of(type).min_normal())) element.tolerance = INFINITY;
  }
}

void guard_memories(const Subject& subject, const Placement& placement, Expectation& expectation) {
  const std::vector<Memory>& memories = subject.memories().memories;
  const bool has_padding = subject.contract().operands[expectation.output].zero_padding;
  if (has_padding) {
    expectation.zeros_from = placement.first;
    expectation.zeros_to = placement.count;
  }
  for (size_t i = 0; i < memories.size(); ++i) {
    const Memory& memory = memories[i];
    // What the kernel may write as it likes: scratch, padding, and the spare lanes of a texel.
    size_t from = memory.guard, to = memory.guard + memory.bytes;
    if (i == expectation.output && has_padding) {
      from += placement.first * bit_width(memory.type) / 8;
    } else if (i < subject.contract().buffers() &&
               !(i == expectation.output && memory.is_image())) {
      from = to = memory.guarded_bytes();
    }
    if (from != 0) expectation.unchanged.push_back({i, 0, from});
    if (to != memory.guarded_bytes()) {
      expectation.unchanged.push_back({i, to, memory.guarded_bytes()});
    }
  }
}

}  // namespace

Expectation expectation_of(const Subject& subject, const Trial& trial) {
  const Contract& contract = subject.contract();
  Expectation expectation{.output = output_operand(contract.op)};
  if (!trial.problem) return expectation;
  const Problem& problem = *trial.problem;
  const Type type = contract.operands[expectation.output].type;
  const Placement placement =
      place(contract, variables_of(contract, *trial.result.named), expectation.output);
  const MatrixView expected = problem.expected.matrix();
  expectation.cols = placement.cols;
  expectation.by_bits = !problem.rounds();
  for (size_t i = 0; i < placement.matrices() * placement.rows * placement.cols; ++i) {
    const size_t row = i / placement.cols, col = i % placement.cols;
    expectation.elements.push_back(
        {placement.position(row % placement.rows, col) + placement.shift(row / placement.rows),
         expected.at(row, col), 0,
         expectation.by_bits ? load_bits(problem.expected.data(), type, i) : 0});
  }
  const Arithmetic arithmetic = subject.arithmetic();
  if (problem.rounds()) {
    allow_rounding(trial, Bound(problem, arithmetic, type), expectation);
  } else if (!is_integer(type) && (arithmetic.image_input || arithmetic.image_output)) {
    allow_images(type, expectation);
  }
  guard_memories(subject, placement, expectation);
  return expectation;
}

}  // namespace ulpscope
