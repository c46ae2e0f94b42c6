#include "ulpscope/bench/cpu/limits.h"

#include "ulpscope/reference/simd_targets.h"

#define HWY_TARGET_INCLUDE "ulpscope/bench/cpu/limits.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ulpscope::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

double run_chains(size_t count) {
  constexpr hn::ScalableTag<double> kTag;
  constexpr size_t kChains = 12;
  const auto factor = hn::Set(kTag, 1.0 / count);
  hn::Vec<decltype(kTag)> sums[kChains];
  for (size_t i = 0; i < kChains; ++i) sums[i] = hn::Iota(kTag, i);
  for (size_t done = 0; done < count; done += kChains * hn::Lanes(kTag)) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  auto total = hn::Zero(kTag);
  for (const auto& sum : sums) total = hn::Add(total, sum);
  return hn::GetLane(hn::SumOfLanes(kTag, total));
}

// Several streams at once keep more reads in flight than one does.
uint32_t read_streams(std::span<const uint32_t> words) {
  constexpr hn::ScalableTag<uint32_t> kTag;
  constexpr size_t kStreams = 4;
  const size_t length = words.size() / kStreams;
  auto total = hn::Zero(kTag);
  for (size_t i = 0; i < length; i += hn::Lanes(kTag)) {
    for (size_t stream = 0; stream < kStreams; ++stream) {
      total = hn::Xor(total, hn::LoadU(kTag, &words[stream * length + i]));
    }
  }
  return hn::GetLane(hn::SumOfLanes(kTag, total));
}

int64_t target() { return HWY_TARGET; }

}  // namespace
}  // namespace ulpscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpscope {

HWY_EXPORT(run_chains);
double multiply_add(size_t count) { return HWY_DYNAMIC_DISPATCH(run_chains)(count); }

HWY_EXPORT(read_streams);
uint32_t read_words(std::span<const uint32_t> words) {
  return HWY_DYNAMIC_DISPATCH(read_streams)(words);
}

HWY_EXPORT(target);
std::string_view instruction_set() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()); }

void disable_avx512() { hwy::DisableTargets(HWY_AVX2 - 1); }

}  // namespace ulpscope
#endif
