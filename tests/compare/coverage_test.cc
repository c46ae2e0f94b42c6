// What share of the faults that need several conditions at once a suite would meet. The model of
// such faults here shares nothing with the design's.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/suite/suite.h"
#include "ulpscope/gpu/kernel_file.h"

namespace ulpscope {
namespace {

Contract contract_of(const std::string& keys, const std::string& launch,
                     const std::string& op = "gemm") {
  const std::string text = "op = '" + op + "'\nsource = 'k.cl'\n" + keys +
                           "\n[[launch]]\nkernel = 'k'\nglobal = [1]\n" + launch;
  return parse_kernel_file(
             text, "k.toml", [](const auto&) { return ""; }, operations())[0]
      .contract;
}

const char* const kPlain = "local = [1]\nargs = ['m', 'n', 'k']\n";
const char* const kGeneral =
    "local = [1]\nargs = ['alpha', 'beta', 'a_offset', 'a_stride', 'b_stride', 'c_stride']\n";

// The cases whose data leaves a wrong sum no way to hide.
std::vector<Case> sharp_cases(Suite suite, const Contract& contract, uint64_t seed) {
  std::vector<Case> cases = suite_cases(suite, contract, seed).cases;
  std::erase_if(cases,
                [](const Case& c) { return c.data != Data::exact && c.data != Data::index; });
  return cases;
}

struct SizeTrigger {
  enum Left { anything, zero, not_zero, half };
  int64_t from = 1, to = kMaxSize, tile = 1;
  Left left = anything;

  [[nodiscard]] bool met_by(int64_t size) const {
    if (size < from || size > to) return false;
    const int64_t rest = size & (tile - 1);
    return left == anything || (left == half ? rest == tile / 2 : (rest == 0) == (left == zero));
  }
  [[nodiscard]] bool is_possible() const {
    if (from == to && from > 1) return false;
    for (int64_t size = from; size <= from + tile; ++size) {
      if (met_by(size)) return true;
    }
    return false;
  }
};

// A range that is any, 1, small, from an edge on, or a band; and half the time a remainder. The
// kinds of range are weighed so that 500 shapes of log-uniform sizes meet about 88% of triggers.
SizeTrigger random_size_trigger(std::mt19937& random) {
  SizeTrigger trigger;
  do {
    const int64_t edge = int64_t{2} << random() % 10, other = int64_t{2} << random() % 10;
    const int64_t small = int64_t{4} << random() % 4;
    const std::pair<int64_t, int64_t> ranges[] = {
        {1, kMaxSize}, {1, 1}, {2, small}, {edge, kMaxSize}, std::minmax(edge, other)};
    constexpr size_t kKinds[] = {0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 4};
    std::tie(trigger.from, trigger.to) = ranges[kKinds[random() % std::size(kKinds)]];
    trigger.tile = int64_t{2} << random() % 8;
    trigger.left = SizeTrigger::Left(random() % 2 == 0 ? 0 : 1 + random() % 3);
  } while (!trigger.is_possible());
  return trigger;
}

// With `has_extras`, one trigger in five also needs beta, or an odd stride that is not packed.
double share_met(const std::vector<Case>& cases, bool has_extras, uint32_t seed, int count) {
  std::mt19937 random(seed);
  int met = 0;
  for (int i = 0; i < count; ++i) {
    std::array<SizeTrigger, 3> sizes;
    for (SizeTrigger& size : sizes) size = random_size_trigger(random);
    const auto extra = has_extras ? random() % 10 : 9;
    const size_t operand = std::array{0, 1, 3}[random() % 3];
    met += int{std::ranges::any_of(cases, [&](const Case& c) {
      return sizes[0].met_by(c.sizes[0]) && sizes[1].met_by(c.sizes[1]) &&
             sizes[2].met_by(c.sizes[2]) && (extra != 0 || c.beta.has_value()) &&
             (extra != 1 || c.strides[operand] % 2 == 1);
    })};
  }
  return double(met) / count;
}

TEST(Coverage, MeetsRandomTriggers) {
  for (const auto& [suite, least, seeds] :
       {std::tuple(Suite::quick, 0.95, 3U), {Suite::full, 0.995, 1U}}) {
    for (uint32_t seed = 1; seed <= seeds; ++seed) {
      for (const bool is_general : {false, true}) {
        const Contract contract = contract_of("", is_general ? kGeneral : kPlain);
        const double share = share_met(sharp_cases(suite, contract, seed), is_general, seed, 20000);
        const std::string label = std::string(name(suite)) +
                                  (is_general ? "_general_" : "_plain_") + std::to_string(seed);
        RecordProperty(label, std::to_string(share));
        EXPECT_GE(share, least) << label;
      }
    }
  }
}

std::set<Sizes> shapes_of(const std::vector<Case>& cases) {
  std::set<Sizes> shapes;
  for (const Case& test : cases) shapes.insert(test.sizes);
  return shapes;
}

TEST(Coverage, DependsOnTheSeedAndOnNothingThatCameBefore) {
  const Contract contract = contract_of("", kGeneral);
  const std::vector<Case> first = suite_cases(Suite::quick, contract, 11).cases;
  const std::set<Sizes> shapes = shapes_of(first);
  const std::set<Sizes> others = shapes_of(suite_cases(Suite::quick, contract, 12).cases);
  EXPECT_GT(std::ranges::count_if(others, [&](const Sizes& s) { return !shapes.contains(s); }),
            std::ssize(others) / 2);
  // So many other suites that the first is drawn afresh.
  for (uint64_t seed = 20; seed < 40; ++seed) {
    suite_cases(Suite::quick, contract_of("requires = ['m < 3 && n < 3 && k < 3']", kPlain), seed);
  }
  EXPECT_EQ(suite_cases(Suite::quick, contract, 11).cases, first);
}

TEST(Coverage, KeepsToFewOutputShapesWhereEachIsCompiledFor) {
  const std::vector<Case> cases =
      sharp_cases(Suite::quick, contract_of("", "args = ['m', 'n', 'k']"), 1);
  std::set<std::pair<int64_t, int64_t>> outputs;
  for (const Case& test : cases) outputs.emplace(test.sizes[0], test.sizes[1]);
  EXPECT_LE(outputs.size(), 180U);
  const double share = share_met(cases, false, 1, 20000);
  RecordProperty("share", std::to_string(share));
  EXPECT_GE(share, 0.88);
}

TEST(Coverage, GoesIntoTheMillionsOnEachAxis) {
  const std::vector<Case> cases = sharp_cases(Suite::quick, contract_of("", kGeneral), 1);
  for (size_t axis = 0; axis < 3; ++axis) {
    EXPECT_TRUE(std::ranges::any_of(cases, [&](const Case& c) {
      return c.sizes[axis] > (axis < 2 ? 32 : 16) * 65536;
    })) << axis;
  }
}

TEST(Coverage, CarriesEachIndexPast32Bits) {
  const Contract contract = contract_of("requires = ['b_stride % 4 == 0']", kGeneral);
  const std::vector<Case> cases = sharp_cases(Suite::quick, contract, 1);
  for (const int bits : {29, 30, 31, 32}) {
    const auto passes = [&](int64_t last) { return last >> bits == 1; };
    const auto has = [&](auto last_index) {
      return std::ranges::any_of(
          cases, [&](const Case& c) { return work(c.sizes) < 1e5 && passes(last_index(c)); });
    };
    EXPECT_TRUE(has([](const Case& c) { return c.offsets[0] + c.sizes[2] - 1; })) << bits;
    EXPECT_TRUE(has([](const Case& c) { return c.strides[0] * (c.sizes[0] - 1); })) << bits;
    EXPECT_TRUE(has([](const Case& c) { return c.strides[1] * (c.sizes[2] - 1); })) << bits;
    EXPECT_TRUE(has([](const Case& c) { return c.strides[3] * (c.sizes[0] - 1); })) << bits;
  }
}

TEST(Coverage, GivesExpandEverySizeTo64WithTheOtherAxesPastOne) {
  const std::vector<Case> cases =
      sharp_cases(Suite::quick, contract_of("", "local = [1]\nargs = []", "expand"), 1);
  for (size_t axis = 0; axis < 8; ++axis) {
    for (int64_t size = 2; size <= 64; ++size) {
      EXPECT_TRUE(std::ranges::any_of(
          cases,
          [&](const Case& c) { return c.sizes[axis] == size && std::ranges::min(c.sizes) > 1; }))
          << axis << ' ' << size;
    }
  }
}

TEST(Coverage, DrawsInsideARange) {
  const Contract contract = contract_of("requires = ['128 <= k && k <= 256']", kPlain);
  const std::vector<Case> cases = suite_cases(Suite::quick, contract, 1).cases;
  std::multiset<int64_t> depths;
  for (const Case& test : cases) depths.insert(test.sizes[2]);
  EXPECT_EQ(*depths.begin(), 128);
  EXPECT_EQ(*depths.rbegin(), 256);
  EXPECT_LT(depths.count(128) + depths.count(256), depths.size() / 3);
  for (int64_t k = 128; k < 192; ++k) {
    EXPECT_TRUE(depths.contains(k) || depths.contains(k + 64)) << k;
  }
}

TEST(Coverage, GivesEachRegionItsEdgesAndRemainders) {
  const std::vector<Case> cases = sharp_cases(
      Suite::quick,
      contract_of(
          "",
          kGeneral +
              std::string("when = 'm > 300 && m < 420 && n % 24 == 0 && k >= 700 && beta != 0'")),
      1);
  const auto has = [&](auto condition) {
    return std::ranges::any_of(cases, [&](const Case& c) {
      return condition(c.sizes[0], c.sizes[1], c.sizes[2], c.beta.has_value());
    });
  };
  for (const int64_t edge : {300, 301, 419, 420}) {
    EXPECT_TRUE(has([&](auto m, auto n, auto k, bool) {
      return m == edge && n % 24 == 0 && k >= 700;
    })) << edge;
  }
  for (const int64_t edge : {699, 700}) {
    EXPECT_TRUE(has([&](auto m, auto n, auto k, bool) {
      return m > 300 && m < 420 && n % 24 == 0 && k == edge;
    })) << edge;
  }
  for (int64_t left = 0; left < 64; ++left) {
    for (const bool of_m : {false, true}) {
      EXPECT_TRUE(has([&](auto m, auto n, auto k, bool beta) {
        return m > 300 && m < 420 && n % 24 == 0 && k >= 700 && beta && (of_m ? m : k) % 64 == left;
      })) << left
          << ' ' << of_m;
    }
  }
}

TEST(Coverage, FindsAnEdgeBetweenTwoAxes) {
  const std::vector<Case> cases =
      sharp_cases(Suite::quick, contract_of("", kPlain + std::string("when = 'm * n > 5000'")), 1);
  const std::set<Sizes> shapes = shapes_of(cases);
  EXPECT_TRUE(std::ranges::any_of(shapes, [&](Sizes sizes) {
    if (sizes[0] * sizes[1] <= 5000) return false;
    --sizes[0];
    return sizes[0] * sizes[1] <= 5000 && shapes.contains(sizes);
  }));
}

}  // namespace
}  // namespace ulpscope
