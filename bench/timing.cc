#include "ulpscope/bench/timing.h"

#include <algorithm>
#include <cmath>

namespace ulpscope {
namespace {

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[std::lround(share * double(values.size() - 1))];
}

double traffic(const Recipe& recipe) {
  double bytes = 0;
  for (size_t i = 0; i < recipe.op->operands.size(); ++i) {
    if (recipe.op->bias == i && !recipe.has_bias) continue;
    const Tensor operand{recipe.types[i], tensor_shape(recipe, i)};
    const Quantisation* const form = recipe.quantisation(i);
    bytes += (form != nullptr
                  ? form->bytes(recipe.sizes[2]) * double(operand.count()) / double(recipe.sizes[2])
                  : double(operand.bytes().size())) *
             (i == output_operand(recipe.op) && recipe.beta != 0 ? 2 : 1);
  }
  return bytes;
}

}  // namespace

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

Timing summarise(const std::vector<double>& seconds, const Recipe& recipe,
                 const DeviceRecord& device) {
  Timing timing{median(seconds), quantile(seconds, 0.1), quantile(seconds, 0.9), median(seconds)};
  timing.gflops = recipe.op->copies ? 0 : 2e-9 * work(recipe.sizes) / timing.seconds;
  timing.gbytes = 1e-9 * traffic(recipe) / timing.seconds;
  // Matrix hardware is not bound by the peak of f32 arithmetic, so it has no share of that.
  if (device.peak_gbytes > 0 && timing.gflops < 1.25 * device.peak_gflops) {
    timing.peak_share =
        std::max(timing.gflops / device.peak_gflops, timing.gbytes / device.peak_gbytes);
  }
  return timing;
}

}  // namespace ulpscope
