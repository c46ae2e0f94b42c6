#include "ulpscope/compare/verdict/activation_bound.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/reference/numbers.h"

namespace ulpscope {
namespace {

// The values of the format on either side of x.
std::pair<double, double> neighbours(double x, const Format& format) {
  if (std::isinf(x)) return {x, x};
  const double step = std::max(binade(x), format.min_normal()) * power_of_two(1 - format.precision);
  const auto held = [&](double y) { return std::abs(y) > format.max ? y * kInfinity : y; };
  return {std::min(held(std::floor(x / step) * step), format.max),
          std::max(held(std::ceil(x / step) * step), -format.max)};
}

double slip_of(double x, const Format& format) {
  const auto [below, above] = neighbours(x, format);
  return std::isfinite(above - below) ? above - below : 0;
}

}  // namespace

ActivationBound::ActivationBound(const Activation& activation, const Arithmetic& arithmetic,
                                 Type output)
    : activation_(activation), sums_(accumulator_format(arithmetic.claim)) {
  const Format kept = kept_format(Type::f32, arithmetic.claim);
  const auto range = [&](double corner) {
    const auto [below, above] = neighbours(corner, kept);
    return Range{neighbours(below, format_of(output)).first,
                 neighbours(above, format_of(output)).second};
  };
  low_ = range(activation.low);
  high_ = range(activation.high);
  corner_slip_ = std::max(slip_of(activation.low, kept), slip_of(activation.high, kept));
  slope_slip_ = slip_of(activation.slope, kept) / std::abs(activation.slope);
  unit_ = power_of_two(int{arithmetic.rounds_toward_zero(sums_)} - sums_.precision);
  underflow_ = arithmetic.flushes(sums_) ? sums_.min_normal() : sums_.min_subnormal();
}

void ActivationBound::carry(double sum, double& error, double& scale, double& absolute) const {
  const double least = sum - error, most = sum + error;
  double own = 0;  // The error that the activation itself makes.
  if (activation_.slope != 1 && least < 0) {
    const double steepest = std::max(gain(least), gain(most)), size = -least * gain(least);
    const bool is_exact =
        error == 0 && slope_slip_ == 0 && slip_of(size, sums_) == 0 && size >= sums_.min_normal();
    if (!is_exact && std::isfinite(size)) {
      own = size * (slope_slip_ + unit_ * (1 + slope_slip_)) + underflow_;
    }
    error *= steepest;
    absolute *= steepest;
    scale *= gain(sum);
  } else if (least <= activation_.low + corner_slip_ || most >= activation_.high - corner_slip_) {
    own = corner_slip_;
    if (most <= activation_.low || least >= activation_.high) error = 0;
  }
  error += own;
  absolute += own;
}

double ActivationBound::nearest_sum(double got, double expected_sum) const {
  const double sloped = got / activation_.slope;
  if (!(sloped < 0)) return got;
  return got < 0 || std::abs(sloped - expected_sum) < std::abs(got - expected_sum) ? sloped : got;
}

bool ActivationBound::may_come_of_nan(double got) const {
  if (activation_.slope != 1) return got == 0;
  return std::isfinite(got) && !is_outside(got) &&
         (hides(-kInfinity, got) || hides(kInfinity, got));
}

std::vector<double> ActivationBound::sums_behind(double got) const {
  if (is_outside(got)) return {};
  std::vector<double> sums{nearest_sum(got, got),
                           got / activation_.slope < 0 ? got / activation_.slope : got};
  if (hides(-kInfinity, got)) sums.push_back(-kInfinity);
  if (hides(kInfinity, got)) sums.push_back(kInfinity);
  if (may_come_of_nan(got)) sums.push_back(NAN);
  return sums;
}

}  // namespace ulpscope
