#include "ulpscope/compare/suite/suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/suite/random.h"
#include "ulpscope/compare/verdict/arithmetic.h"
#include "ulpscope/compare/verdict/vectorised.h"
#include "ulpscope/gpu/placement.h"

namespace ulpscope {
namespace {

// From here on a case's time is its arithmetic, not its overhead.
constexpr double kLargeWork = 1e7;

template <class T>
T pick(Random random, std::initializer_list<T> choices) {
  return choices.begin()[random.between(0, int32_t(choices.size()) - 1)];
}

// Every shape gets the exact kinds, which need no luck to show a fault. The others take turns.
std::vector<Data> data_for(Suite suite, const Kernel& kernel, const Sizes& sizes, size_t turn) {
  if (kernel.op == Op::expand) return {Data::index, turn % 4 == 3 ? Data::normal : Data::special};
  const bool is_integer = kernel.claim.accumulate == Accumulate::i32;
  const Data one_hot = turn % 2 == 0 ? Data::onehot_a : Data::onehot_b;
  if (suite == Suite::models) return {Data::exact, is_integer ? Data::wide : Data::normal};
  if (is_integer) {
    return {Data::exact, pick(Random(turn), {one_hot, Data::wide, Data::wide, Data::uniform})};
  }
  if (work(sizes) > 1e8) return {Data::exact, one_hot};

  constexpr Data kOthers[] = {Data::normal,  Data::special,   Data::positive,  Data::wide,
                              Data::uniform, Data::subnormal, Data::cancelling};
  std::vector<Data> kinds{Data::exact, one_hot, kOthers[turn % std::size(kOthers)]};
  if (work(sizes) > kLargeWork && suite == Suite::quick) return kinds;
  if (std::ranges::max(sizes) > 257 || turn % 3 == 0) {
    kinds.push_back(one_hot == Data::onehot_a ? Data::onehot_b : Data::onehot_a);
  }
  // Long sums show their rounding on data of one sign, and edges show on special values.
  if (sizes[2] > 1000) {
    kinds.push_back(kinds[2] == Data::positive ? Data::normal : Data::positive);
  } else if (turn % 2 == 0) {
    kinds.push_back(kOthers[(turn + 3) % std::size(kOthers)]);
  }
  if (turn % 4 == 1 && (kernel.alpha.swept || kernel.beta.swept)) kinds.push_back(Data::scalars);
  if (turn % 4 == 3 && (kernel.beta.swept || kernel.beta.value != 0 || kernel.has_bias)) {
    kinds.push_back(Data::addend);
  }
  return kinds;
}

void choose_scalars(const Kernel& kernel, Random random, Case& test) {
  float alpha = pick(random[0], {1.0F, 1.0F, 2.0F, -0.5F});
  float beta = pick(random[1], {0.0F, 0.0F, 0.0F, 1.0F, -2.0F, 0.5F});
  if (kernel.claim.accumulate == Accumulate::i32) {
    alpha = alpha == -0.5F ? -3 : alpha;
    beta = beta == 0.5F ? 5 : beta;
  } else if (test.data == Data::addend) {
    beta = beta == 0 ? 1 : beta;
    alpha = pick(random[2], {alpha, 0.0F});
  } else if (test.data >= Data::scalars) {
    // With every bit that the claim keeps, the last too.
    const int precision = kept_format(Type::f32, kernel.claim).precision;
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
  if (kernel.alpha.swept && alpha != 1) test.alpha = alpha;
  if (kernel.beta.swept && beta != 0) test.beta = beta;
}

// All packed, all aligned, or each operand its own way.
void choose_layout(const Kernel& kernel, Random random, Case& test) {
  constexpr int32_t kPast16Bits = 66001;
  const int32_t style = random.between(0, 3);
  for (uint32_t i = 0; i < kernel.operands.size() && style != 0; ++i) {
    if (kernel.mentioned[offset_slot(i)]) {
      test.offsets[i] = style == 1 ? pick(random[i][0], {0, 32, 64, 1024})
                                   : pick(random[i][0], {0, 1, 2, 3, 4, 13, 67, kPast16Bits});
    }
    int32_t gap =
        style == 1 ? pick(random[i][1], {0, 16, 32}) : pick(random[i][1], {0, 1, 3, 4, 6});
    if (gap == 6 && work(test.sizes) < 1000 && std::ranges::max(test.sizes) < 32) gap = kPast16Bits;
    if (kernel.mentioned[stride_slot(i)] && gap != 0) {
      test.strides[i] = int32_t(packed_stride(kernel, test.sizes, i)) + gap;
    }
  }
}

std::string lost_coverage(const Kernel& kernel, const std::vector<Sizes>& shapes,
                          const std::vector<Case>& cases) {
  std::string text;
  for (size_t axis = 0; axis < size_names(kernel.op).size(); ++axis) {
    std::set<int64_t> lost;
    for (const Sizes& sizes : shapes) lost.insert(sizes[axis]);
    for (const Case& test : cases) lost.erase(test.sizes[axis]);
    if (lost.empty()) continue;
    const size_t shown = std::min<size_t>(lost.size(), 4);
    text += fmt::format("; {} = {}", size_names(kernel.op)[axis],
                        fmt::join(lost.begin(), std::next(lost.begin(), ptrdiff_t(shown)), ", "));
    if (shown < lost.size()) text += fmt::format(" and {} more", lost.size() - shown);
  }
  return text.empty() ? "" : "; not tested:" + text.substr(1);
}

}  // namespace

SuiteCases suite_cases(Suite suite, const Kernel& kernel, uint64_t seed) {
  std::vector<Sizes> shapes = suite_shapes(suite, kernel.op);
  const size_t crossed = shapes.size();  // The rest need exact data only.
  if (kernel.op != Op::expand && suite != Suite::models) {
    const auto is_constant = [](const LaunchSpec& launch) {
      return !launch.local.empty() && are_constant(launch.local);
    };
    std::ranges::copy(
        remainder_shapes(suite == Suite::full || std::ranges::all_of(kernel.launches, is_constant)),
        std::back_inserter(shapes));
  }
  SuiteCases result;
  std::set<std::string> seen;
  size_t wanted = 0, moved = 0, dropped = 0;
  for (size_t turn = 0; turn < shapes.size(); ++turn) {
    const std::optional<Case> shaped = nearest_admitted(kernel, {kernel.op, shapes[turn]});
    for (const Data data :
         turn < crossed ? data_for(suite, kernel, shapes[turn], turn) : std::vector{Data::exact}) {
      Case test{kernel.op, shaped ? shaped->sizes : shapes[turn], data, seed};
      const Random random = Random(turn)[static_cast<uint32_t>(data)];
      if (suite != Suite::models) {
        choose_scalars(kernel, random[0], test);
        choose_layout(kernel, random[1], test);
      }
      const std::optional<Case> admitted = shaped ? nearest_admitted(kernel, test) : std::nullopt;
      ++wanted;
      moved += size_t{admitted && (admitted != test || test.sizes != shapes[turn])};
      dropped += size_t{!admitted};
      // One that cannot be moved stays, and is reported as a skip.
      test = admitted.value_or(test);
      if (seen.insert(to_string(test)).second) result.cases.push_back(test);
    }
  }
  if (moved + dropped != 0) {
    result.coverage = fmt::format("requires moved {} of {} cases{}{}", moved, wanted,
                                  dropped != 0 ? fmt::format(" and ruled out {}", dropped) : "",
                                  lost_coverage(kernel, shapes, result.cases));
  }
  return result;
}

}  // namespace ulpscope
