// The faults of an activation.
#include <fmt/format.h>

#include <cmath>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/operations/product/inquiry.h"
#include "ulpscope/reference/numbers.h"

namespace ulpscope {
namespace {

// With so many wrong outputs, it is no chance that all of them are on one side of a corner.
constexpr size_t kLeastForACorner = 9;

// The outputs' least and greatest values are its corners, where some sum lies beyond them.
Activation clamp_of_outputs(const Inquiry& inquiry) {
  const MatrixView sums = inquiry.problem.sums.matrix();
  double least = kInfinity, most = -kInfinity;
  for (size_t row = 0; row < sums.rows; ++row) {
    for (size_t col = 0; col < sums.cols; ++col) {
      least = std::fmin(least, inquiry.got.at(row, col));
      most = std::fmax(most, inquiry.got.at(row, col));
    }
  }
  Activation clamp;
  const Activation& declared = inquiry.product.activation;
  if (least == declared.low || !inquiry.all([&](auto& w) { return w.got != least; })) {
    clamp.low = float(least);
  }
  if (most == declared.high || !inquiry.all([&](auto& w) { return w.got != most; })) {
    clamp.high = float(most);
  }
  return least < most ? clamp : Activation{};
}

// As its author would have written it.
Activation slope_of_outputs(const Inquiry& inquiry, int digits) {
  const Witness& w = *std::ranges::min_element(inquiry.witnesses, {}, &Witness::expected);
  const float slope =
      parse_number<float>(fmt::format("{:.{}g}", w.got / w.expected, digits)).value_or(1);
  return w.expected < 0 && std::isfinite(slope) ? Activation::leaky_relu(slope) : Activation{};
}

// Whether outputs that are right, too, have been through it.
bool suits_the_rest(const Inquiry& inquiry, const Activation& activation) {
  const MatrixView sums = inquiry.problem.sums.matrix();
  const size_t count = sums.rows * sums.cols;
  for (size_t i = 0; i < count; i += 1 + count / 251) {
    const double sum = sums.at(i / sums.cols, i % sums.cols),
                 got = inquiry.got.at(i / sums.cols, i % sums.cols);
    const double slack =
        inquiry.bound == nullptr ? 0 : inquiry.bound->at(i / sums.cols, i % sums.cols).total;
    if (std::abs(got - activation(sum)) > std::abs(got - inquiry.product.activation(sum)) + slack) {
      return false;
    }
  }
  return true;
}

// One that explains the outputs, where the product has another or none.
Cause other_activation(const Inquiry& inquiry) {
  if (inquiry.witnesses.size() < kLeastForACorner) return {};
  const Activation& declared = inquiry.product.activation;
  for (const Activation& other :
       {Activation::relu(), Activation::relu6(), clamp_of_outputs(inquiry),
        slope_of_outputs(inquiry, 2), slope_of_outputs(inquiry, 9)}) {
    const Fault fault = declared                      ? Fault::other_activation
                        : other == Activation::relu() ? Fault::relu
                                                      : Fault::activation_undeclared;
    Cause cause{
        .fault = fault, .names = {option_text(other), option_text(declared)}, .activation = other};
    const bool applies =
        other && other != declared && (inquiry.bound != nullptr || other == Activation::relu());
    if (inquiry.first_of({{cause, applies, &Witness::expected}}, other) &&
        suits_the_rest(inquiry, other)) {
      return cause;
    }
  }
  return {};
}

}  // namespace

Cause activation_fault(const Inquiry& inquiry) {
  const Product& product = inquiry.product;
  const Activation& declared = product.activation;
  const auto before_bias = [&](const Witness& w) {
    return declared(w.expected - w.terms.bias) + w.terms.bias;
  };
  const auto before_c = [&](const Witness& w) { return declared(w.sum()) + w.addend(); };
  // Outputs may lack it everywhere, or only where they are wrong. The second is also what another
  // activation with a corner less looks like.
  Cause missing =
      inquiry.first_of({{{Fault::activation_missing}, bool(declared), &Witness::expected}}, {});
  if (missing && suits_the_rest(inquiry, {})) return missing;
  if (Cause early = inquiry.first_of(
          {{{Fault::activation_early, {"the bias"}}, declared && product.has_bias(), before_bias},
           {{Fault::activation_early, {"beta * C"}}, declared && product.beta != 0, before_c}},
          {})) {
    return early;
  }
  const Cause other = other_activation(inquiry);
  return other ? other : missing;
}

}  // namespace ulpscope
