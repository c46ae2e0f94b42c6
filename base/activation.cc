#include "ulpscope/base/activation.h"

#include <fmt/format.h>

#include <cmath>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"

namespace ulpscope {

Activation parse_activation(std::string_view text) {
  const std::vector<std::string_view> halves = split(text, '=');
  const std::string_view kind = trim(halves[0]);
  std::vector<float> numbers;
  for (const std::string_view number : split(halves.back(), ',')) {
    if (halves.size() > 1) numbers.push_back(parse_number<float>(trim(number)).value_or(NAN));
  }
  if (halves.size() <= 2 && std::ranges::none_of(numbers, [](float x) { return std::isnan(x); })) {
    if (kind == "none" && numbers.empty()) return {};
    if (kind == "relu" && numbers.empty()) return Activation::relu();
    if (kind == "relu6" && numbers.empty()) return Activation::relu6();
    if (kind == "clamp" && numbers.size() == 2) return Activation::clamp(numbers[0], numbers[1]);
    if (kind == "leaky_relu" && numbers.size() == 1) return Activation::leaky_relu(numbers[0]);
  }
  throw Error(fmt::format(
      "unknown activation '{}'; choose from none, relu, relu6, clamp=LOW,HIGH, leaky_relu=SLOPE",
      text));
}

std::string option_text(const Activation& activation) {
  if (activation.slope != 1) return fmt::format("leaky_relu={}", activation.slope);
  if (activation == Activation::relu()) return "relu";
  if (activation == Activation::relu6()) return "relu6";
  return activation ? fmt::format("clamp={},{}", activation.low, activation.high) : "none";
}

std::string key_text(const Activation& activation) {
  const std::string option = option_text(activation);
  const std::vector<std::string_view> halves = split(option, '=');
  if (halves.size() == 1) return fmt::format("\"{}\"", option);
  const std::string value = replace_all(halves[1], ',', ", ");
  return fmt::format("{{ {} = {} }}", halves[0], value == halves[1] ? value : '[' + value + ']');
}

void require_activation(const Activation& activation, bool integer_sums) {
  if (!(activation.low < activation.high)) throw Error("a clamp's LOW must be below its HIGH");
  if (!std::isfinite(activation.slope)) throw Error("a slope must be a finite number");
  if (activation.slope != 1 && activation != Activation::leaky_relu(activation.slope)) {
    throw Error("an activation has either a slope that is not zero, or a clamp");
  }
  if (integer_sums && activation && activation != Activation::relu()) {
    throw Error("integer sums take no activation but relu");
  }
}

}  // namespace ulpscope
