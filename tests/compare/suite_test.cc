#include "ulpscope/compare/suite/suite.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "ulpscope/base/error.h"
#include "ulpscope/compare/diagnosis/shrink.h"
#include "ulpscope/compare/opencl/sessions.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/run/plan.h"
#include "ulpscope/compare/run/problem_cache.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/gpu/kernel_file.h"

namespace ulpscope {
namespace {

using testing::HasSubstr;

Contract kernel_requiring(const std::string& condition) {
  return parse_kernel_file(
             "op = 'gemm'\nsource = 'k.cl'\nrequires = ['" + condition +
                 "']\n[[launch]]\nkernel = 'k'\nglobal = [1]\n"
                 "args = ['alpha', 'beta', 'a_offset', 'a_stride']",
             "k.toml", [](const auto&) { return ""; }, operations())[0]
      .contract;
}

TEST(Case, ReadsWhatItWrites) {
  for (const Kernel& kernel : builtin_kernels(operations())) {
    for (const Case& test : suite_cases(Suite::quick, kernel.contract, 9).cases) {
      const std::string text = to_string(test);
      ASSERT_EQ(parse_case(text), test) << text;
      ASSERT_EQ(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_/=.-+"),
                std::string::npos)
          << text;
    }
  }
  EXPECT_EQ(to_string(parse_case("fully_connected/outputs=3/inputs=2", 7)),
            "fully_connected/batch=1/inputs=2/outputs=3/data=normal/seed=7");
}

TEST(Case, NamesItsMistakes) {
  const std::map<std::string, std::string> causes = {
      {"gem/m=1", "unknown operation"},   {"gemm/m=0", "from 1 to"},
      {"gemm/m=1e3", "whole number"},     {"gemm/m=2147483648", "from 1 to"},
      {"gemm/m=1/m=2", "given twice"},    {"gemm/depth=1", "unknown field"},
      {"gemm/m", "FIELD=VALUE"},          {"gemm/alpha=nan", "finite"},
      {"gemm/data=odd", "unknown data"},  {"gemm/seed=-1", "not negative"},
      {"expand/alpha=1", "unknown field"}};
  for (const auto& entry : causes) {
    EXPECT_THAT([&] { parse_case(entry.first); },
                testing::ThrowsMessage<Error>(HasSubstr(entry.second)));
  }
}

TEST(Suite, QuickCoversWhatTheManualPromises) {
  const std::vector<Case> cases = suite_cases(Suite::quick, kernel_requiring("1"), 1).cases;
  const auto has = [&](auto condition) { return std::ranges::any_of(cases, condition); };
  for (size_t axis = 0; axis < 3; ++axis) {
    for (const int64_t size :
         {1,  2,  3,  4,  5,  6,  7,  8,  9,   10,  11,  12,  13,  14,  15,
          16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 4099}) {
      EXPECT_TRUE(has([&](const Case& c) {
        return c.sizes[axis] == size && c.data == Data::exact;
      })) << axis
          << ' ' << size;
    }
  }
  for (int data = 0; data < static_cast<int>(Data::index); ++data) {
    EXPECT_TRUE(has([&](const Case& c) { return c.data == static_cast<Data>(data); })) << data;
  }
  for (const Data data : {Data::exact, Data::onehot_a, Data::onehot_b, Data::positive}) {
    EXPECT_TRUE(has([&](const Case& c) { return c.sizes[2] == 36864 && c.data == data; }))
        << name(data);
  }
  EXPECT_TRUE(has([](const Case& c) { return c.offsets[0] % 2 == 1 && c.strides[0] % 2 == 1; }));
  EXPECT_TRUE(has([](const Case& c) { return c.alpha == 0.0F; }));
  EXPECT_TRUE(has([](const Case& c) { return c.offsets[0] > 65536; }));
  EXPECT_TRUE(has([](const Case& c) { return c.strides[0] > 65536 && c.sizes[0] > 1; }));
  for (int64_t remainder = 0; remainder < 64; ++remainder) {
    EXPECT_TRUE(has([&](const Case& c) { return c.sizes[2] > 64 && c.sizes[2] % 64 == remainder; }))
        << remainder;
  }
  EXPECT_FALSE(has([](const Case& c) { return c.offsets[1] != 0 || c.strides[3] != 0; }));
}

TEST(Suite, MovesCasesToSatisfyRequires) {
  for (const std::string condition :
       {"m % 64 == 0 && k % 4 == 0", "m == n && n == k", "m == 1", "m * n <= 64", "k == 4096",
        "a_stride % 8 == 0 && a_offset % 4 == 0", "k >= 8 && (k & (k - 1)) == 0"}) {
    const Contract kernel = kernel_requiring(condition);
    const SuiteCases suite = suite_cases(Suite::quick, kernel, 1);
    EXPECT_THAT(suite.coverage, HasSubstr("requires moved")) << condition;
    EXPECT_GT(suite.cases.size(), 100U) << condition;
    for (const Case& test : suite.cases) {
      ASSERT_EQ(inadmissible(kernel, test), "") << to_string(test);
      ASSERT_LT(work(test.sizes), 2e10) << condition << ' ' << to_string(test);
    }
  }
  EXPECT_EQ(nearest_admitted(kernel_requiring("k % 8 == 0"), parse_case("gemm/k=29")),
            parse_case("gemm/k=32"));
  EXPECT_THAT(suite_cases(Suite::quick, kernel_requiring("k % 2 == 0"), 1).coverage,
              HasSubstr("not tested: k = 1, 3, 5, 7"));
  EXPECT_THAT(suite_cases(Suite::models, kernel_requiring("m < 0"), 1).coverage,
              HasSubstr("ruled out"));
}

TEST(Suite, MeetsRequirementsOnScalars) {
  const std::map<std::string, bool (*)(float, float)> meanings = {
      {"beta == 0 || beta == 1", [](float, float beta) { return beta == 0 || beta == 1; }},
      {"alpha > 0 && !beta", [](float alpha, float beta) { return alpha > 0 && beta == 0; }},
      {"beta > 0 && beta < 1", [](float, float beta) { return beta > 0 && beta < 1; }},
      {"alpha < beta", [](float alpha, float beta) { return alpha < beta; }}};
  for (const auto& [condition, holds] : meanings) {
    std::set<std::pair<float, float>> scalars;
    for (const Case& test : suite_cases(Suite::quick, kernel_requiring(condition), 1).cases) {
      const float alpha = test.alpha.value_or(1), beta = test.beta.value_or(0);
      ASSERT_TRUE(holds(alpha, beta)) << condition << ' ' << to_string(test);
      scalars.emplace(alpha, beta);
    }
    EXPECT_GE(scalars.size(), 3U) << condition;
  }
  EXPECT_EQ(inadmissible(kernel_requiring("beta == 0"), parse_case("gemm/beta=0.5")),
            "the kernel requires beta == 0");
  EXPECT_THAT([] { kernel_requiring("alpha + 1 > 0"); },
              testing::ThrowsMessage<Error>(HasSubstr("can only be compared")));
}

TEST(Shard, IsDisjointBalancedAndStable) {
  const auto shard = [](const std::vector<std::string>& kernels, size_t index) {
    const Plan plan =
        make_plan(implementations_of(select_kernels(kernels, operations())), {.shard = {index, 5}});
    std::set<std::string> cases;
    for (const Task& task : plan.tasks) {
      if (plan.kernels[task.kernel].record.name == "gemm_f32_tiled") {
        cases.insert(to_string(task.test));
      }
    }
    return cases;
  };
  const size_t total = make_plan(implementations_of(select_kernels(
                                     std::vector<std::string>{"gemm_f32_tiled"}, operations())),
                                 {})
                           .tasks.size();
  std::set<std::string> all;
  size_t sum = 0;
  for (size_t index = 1; index <= 5; ++index) {
    const std::set<std::string> own = shard({"gemm_f32_tiled"}, index);
    EXPECT_NEAR(double(own.size()), double(total) / 5, 1);
    EXPECT_EQ(own, shard({"expand_f32_buffer", "gemm_f32_tiled"}, index));
    all.insert(own.begin(), own.end());
    sum += own.size();
  }
  EXPECT_EQ(all.size(), total);
  EXPECT_EQ(sum, total);
}

TEST(Shrink, FindsTheThreshold) {
  const Case start = parse_case("gemm/m=4099/n=67/k=300/alpha=2/beta=3/a_offset=5/a_stride=307");
  const Case found = shrink(kernel_requiring("1"), start, 100, [](const Case& c) {
    return c.sizes[0] > 1000 && c.sizes[1] % 4 == 3 && c.beta.has_value();
  });
  EXPECT_EQ(to_string(found), "gemm/m=1001/n=3/k=1/data=normal/seed=1/beta=3");
}

TEST(ProblemCache, SolvesEachOnceAndHoldsFew) {
  constexpr size_t kDevices = 3, kProblems = 200;
  std::atomic<size_t> solved = 0, alive = 0, most_alive = 0;
  ProblemCache cache(kDevices, [&](const Recipe&) {
    ++solved;
    most_alive = std::max<size_t>(most_alive, ++alive);
    return std::shared_ptr<const Problem>(nullptr, [&](const Problem*) { --alive; });
  });
  {
    std::vector<std::jthread> devices;
    for (size_t device = 0; device < kDevices; ++device) {
      devices.emplace_back([&, device] {
        for (size_t problem = 0; problem < kProblems; ++problem) {
          cache.advance(device, problem);
          cache.get(problem, {operation("gemm"), make_sizes({1000, 1000, 1000})});
        }
        cache.advance(device, kProblems);
      });
    }
  }
  EXPECT_EQ(solved, kProblems);
  EXPECT_LE(most_alive, 10U);
  EXPECT_EQ(alive, 0U);
}

}  // namespace
}  // namespace ulpscope
