#include "ulpscope/compare/suite/suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "ulpscope/base/placement.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/problem/random.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/verdict/arithmetic.h"
#include "ulpscope/compare/verdict/numbers.h"

namespace ulpscope {
namespace {

void choose_scalars(const Contract& contract, Random random, Case& test) {
  float alpha = pick(random[0], {1.0F, 1.0F, 2.0F, -0.5F});
  float beta = pick(random[1], {0.0F, 0.0F, 0.0F, 1.0F, -2.0F, 0.5F});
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

// All packed, all aligned, or each operand its own way.
void choose_layout(const Contract& contract, Random random, Case& test) {
  constexpr int32_t kPast16Bits = 66001;
  const int32_t style = random.between(0, 3);
  for (uint32_t i = 0; i < contract.operands.size() && style != 0; ++i) {
    const Random own = random[i == 3 && contract.op->has_scalars ? 2 : i];
    if (contract.mentioned[offset_slot(i)]) {
      test.offsets[i] = style == 1 ? pick(own[0], {0, 32, 64, 1024})
                                   : pick(own[0], {0, 1, 2, 3, 4, 13, 67, kPast16Bits});
    }
    int32_t gap = style == 1 ? pick(own[1], {0, 16, 32}) : pick(own[1], {0, 1, 3, 4, 6});
    if (gap == 6 && work(test.sizes) < 1000 && std::ranges::max(test.sizes) < 32) gap = kPast16Bits;
    if (contract.mentioned[stride_slot(i)] && gap != 0) {
      test.strides[i] = packed_stride(contract, test.sizes, i) + gap;
    }
  }
}

std::string lost_coverage(const Contract& contract, const std::vector<Draft>& drafts,
                          const std::vector<Case>& cases) {
  std::string text;
  for (size_t axis = 0; axis < contract.op->sizes.size(); ++axis) {
    std::set<int64_t> lost;
    for (const Draft& draft : drafts) lost.insert(draft.sizes[axis]);
    for (const Case& test : cases) lost.erase(test.sizes[axis]);
    if (lost.empty()) continue;
    const size_t shown = std::min<size_t>(lost.size(), 4);
    text += fmt::format("; {} = {}", contract.op->sizes[axis],
                        fmt::join(lost.begin(), std::next(lost.begin(), ptrdiff_t(shown)), ", "));
    if (shown < lost.size()) text += fmt::format(" and {} more", lost.size() - shown);
  }
  return text.empty() ? "" : "; not tested:" + text.substr(1);
}

}  // namespace

SuiteCases suite_cases(Suite suite, const Contract& contract, uint64_t seed) {
  const std::vector<Draft> drafts = contract.op->behaviour->drafts(suite, contract);
  SuiteCases result;
  std::set<std::string> seen;
  size_t wanted = 0, moved = 0, dropped = 0;
  for (size_t turn = 0; turn < drafts.size(); ++turn) {
    const std::optional<Case> shaped =
        nearest_admitted(contract, {contract.op, drafts[turn].sizes});
    for (const Data data : drafts[turn].data) {
      Case test{contract.op, shaped ? shaped->sizes : drafts[turn].sizes, data, seed};
      const Random random = Random(turn)[static_cast<uint32_t>(data)];
      if (suite != Suite::models) {
        choose_scalars(contract, random[0], test);
        choose_layout(contract, random[1], test);
      }
      const std::optional<Case> admitted = shaped ? nearest_admitted(contract, test) : std::nullopt;
      ++wanted;
      moved += size_t{admitted && (admitted != test || test.sizes != drafts[turn].sizes)};
      dropped += size_t{!admitted};
      // One that cannot be moved stays, and is reported as a skip.
      test = admitted.value_or(test);
      if (seen.insert(to_string(test)).second) result.cases.push_back(test);
    }
  }
  if (moved + dropped != 0) {
    result.coverage = fmt::format("requires moved {} of {} cases{}{}", moved, wanted,
                                  dropped != 0 ? fmt::format(" and ruled out {}", dropped) : "",
                                  lost_coverage(contract, drafts, result.cases));
  }
  return result;
}

}  // namespace ulpscope
