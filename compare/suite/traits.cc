#include "ulpscope/compare/suite/traits.h"

#include <algorithm>
#include <cmath>

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/verdict/arithmetic.h"
#include "ulpscope/reference/numbers.h"

namespace ulpscope {
namespace {

void choose_scalars(const Contract& contract, const Traits& traits, Random random, Case& test) {
  float alpha = pick(random[0], {1.0F, 1.0F, 2.0F, -0.5F});
  float beta = pick(random[1], {0.0F, 0.0F, 0.0F, 1.0F, -2.0F, 0.5F});
  using enum Traits::Scalar;
  if (traits.alpha != any) alpha = traits.alpha == neutral ? 1 : pick(random[0], {2.0F, -0.5F});
  if (traits.beta != any) beta = traits.beta == neutral ? 0 : pick(random[1], {1.0F, -2.0F, 0.5F});
  if (contract.claim.accumulate == Accumulate::i32) {
    alpha = alpha == -0.5F ? -3 : alpha;
    beta = beta == 0.5F ? 5 : beta;
  } else if (test.data == Data::addend) {
    beta = beta == 0 ? 1 : beta;
    alpha = pick(random[2], {alpha, 0.0F});
  } else if (test.data >= Data::scalars) {
    // With every bit that the claim keeps, the last too.
    const int precision = kept_format(Type::f32, contract.claim).precision;
    const auto full = [&](double value) {
      return float(round_bits(value, precision - 1, true) +
                   std::ldexp(binade(value), 1 - precision));
    };
    const bool always = test.data == Data::scalars;
    if (always || alpha != 1) alpha = full(0.7071067811865476) * (alpha < 0 ? -2.0F : 1.0F);
    if (always || (beta != 0 && beta != 1)) {
      beta = full(1.3247179572447460) * (beta < 0 ? -0.5F : 1.0F);
    }
    if (test.data == Data::uniform && random[2].between(0, 3) == 0) alpha = 0;
  }
  if (contract.alpha.swept && alpha != 1) test.alpha = alpha;
  if (contract.beta.swept && beta != 0) test.beta = beta;
}

void choose_layout(const Contract& contract, Traits::Layout layout, Random random, Case& test) {
  using enum Traits::Layout;
  constexpr int32_t kPast16Bits = 66001;
  if (layout == any) layout = pick(random, {packed, aligned, mixed, mixed});
  for (uint32_t i = 0; i < contract.operands.size() && layout != packed; ++i) {
    // Baselines name these cases, with C's layout from the third stream.
    const Random own = random[i == 3 && contract.op->has_scalars ? 2 : i];
    const int64_t least = packed_stride(contract, test.sizes, i);
    int64_t offset = pick(own[0], {0, 1, 2, 3, 4, 13, 67, kPast16Bits});
    int64_t gap = pick(own[1], {0, 1, 3, 4, 6});
    if (gap == 6 && work(test.sizes) < 1000 && std::ranges::max(test.sizes) < 32) gap = kPast16Bits;
    if (layout == aligned) {
      offset = pick(own[0], {0, 32, 64, 1024});
      gap = pick(own[1], {0, 16, 32});
    } else if (layout == odd) {
      offset = pick(own[0], {1, 3, 13, 67});
      gap = pick(own[1], {1, 3}) + least % 2;
    }
    const auto unit = int64_t(contract.operands[i].unit());
    if (contract.mentioned[offset_slot(i)]) test.offsets[i] = offset * unit;
    if (contract.mentioned[stride_slot(i)] && gap != 0) test.strides[i] = least + gap * unit;
  }
}

bool takes_layouts(const Contract& contract) {
  for (size_t i = 0; i < contract.operands.size(); ++i) {
    if (contract.mentioned[offset_slot(i)] || contract.mentioned[stride_slot(i)]) return true;
  }
  return false;
}

}  // namespace

std::vector<Factor> trait_factors(const Contract& contract) {
  std::vector<Factor> factors;
  if (contract.alpha.swept) factors.push_back(trait_factor(2, 1));
  if (contract.beta.swept) factors.push_back(trait_factor(2, 4));
  if (takes_layouts(contract)) factors.push_back(trait_factor(4, 5));
  return factors;
}

Traits traits_at(const Contract& contract, std::span<const int64_t> levels) {
  Traits traits;
  auto level = levels.begin();
  if (contract.alpha.swept) traits.alpha = Traits::Scalar(*level++);
  if (contract.beta.swept) traits.beta = Traits::Scalar(*level++);
  if (takes_layouts(contract)) traits.layout = Traits::Layout(*level);
  return traits;
}

void choose_rest(const Contract& contract, const Traits& traits, Random random, Case& test) {
  choose_scalars(contract, traits, random[0], test);
  choose_layout(contract, traits.layout, random[1], test);
}

}  // namespace ulpscope
