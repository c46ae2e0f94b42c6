// What is done to each sum last, before the output is rounded.
#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>

namespace ulpscope {

// Negative values are multiplied by `slope`, and all are then clamped. By default it does nothing.
struct Activation {
  float low = -std::numeric_limits<float>::infinity(),
        high = std::numeric_limits<float>::infinity();
  float slope = 1;

  static constexpr Activation relu() { return {.low = 0}; }
  static constexpr Activation relu6() { return clamp(0, 6); }
  static constexpr Activation clamp(float low, float high) { return {low, high}; }
  static constexpr Activation leaky_relu(float slope) {
    return slope == 0 ? relu() : Activation{.slope = slope};
  }

  auto operator<=>(const Activation&) const = default;
  explicit operator bool() const { return *this != Activation{}; }

  // A NaN comes through.
  double operator()(double x) const {
    const double y = x < 0 ? slope * x : x;
    return y < low ? low : y > high ? high : y;
  }
};

// As `--activation` takes it: "relu", "relu6", "clamp=LOW,HIGH" or "leaky_relu=SLOPE". Throws an
// Error that lists those.
Activation parse_activation(std::string_view text);
std::string option_text(const Activation& activation);

// As a kernel file has it, such as `"relu"` or `{ clamp = [-1, 1] }`.
std::string key_text(const Activation& activation);

// Throws an Error unless it is one of the four kinds, and one that sums of this kind can have.
void require_activation(const Activation& activation, bool integer_sums);

}  // namespace ulpscope
