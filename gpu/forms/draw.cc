#include "ulpscope/gpu/forms/draw.h"

#include <random>

#include "ulpscope/gpu/forms/generator.h"
#include "ulpscope/gpu/forms/parameters.h"

namespace ulpscope::forms {

Form draw(uint64_t seed, uint64_t number) {
  // The standard fixes what these two give, and not what its distributions do.
  std::seed_seq seeds{seed, seed >> 32, number, number >> 32};
  std::mt19937 random(seeds);
  // Some faults need many things at once, and others need much to be absent.
  const size_t richness = 35 + random() % 100;
  std::vector<size_t> choices;
  for (const Parameter& parameter : parameters()) {
    const size_t others = parameter.values.size() - 1;
    const bool is_plain = random() % 10'000 >= parameter.chance * richness;
    choices.push_back(is_plain ? 0 : 1 + random() % others);
  }
  return pruned(Form(choices));
}

}  // namespace ulpscope::forms
