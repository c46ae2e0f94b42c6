// What the calling program and the machine may do to the library.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>
#include <vector>

#include "ulpscope/base/memory_limit.h"
#include "ulpscope/compare/check.h"
#include "ulpscope/reference/parallel.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

// What linking with -ffast-math does at start-up.
void flush_subnormals() {
#if defined(__x86_64__)
  _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
  asm volatile("msr fpcr, %0" ::"r"(uint64_t{1} << 24));
#endif
}

bool flushes() {
  volatile float tiny = 0x1p-130F;
  return tiny * 0x1p100F == 0;
}

TEST(Environment, TheVerdictIsTheSameForACallerThatFlushes) {
  constexpr size_t kSide = 512;
  const std::vector<float> tiny(kSide, 0x1p-130F), huge(kSide, 0x1p100F);
  const std::vector<float> right(kSide * kSide, 0x1p-30F), zeros(kSide * kSide);
  const Tensor a = to_tensor(tiny, {kSide, 1}), b = to_tensor(huge, {1, kSide});
  flush_subnormals();
  const ThreadPool threads = make_thread_pool(3);
  for (pthreadpool_t pool : {pthreadpool_t{}, threads.get()}) {
    EXPECT_TRUE(check_product(a, b, to_tensor(right, {kSide, kSide}), {.pool = pool}).passed());
    EXPECT_FALSE(check_product(a, b, to_tensor(zeros, {kSide, kSide}), {.pool = pool}).passed());
    const Tensor product = multiply({a.matrix(), b.matrix()}, pool);
    EXPECT_THAT(product.as<double>(), testing::Each(0x1p-30));
    EXPECT_TRUE(flushes());
  }
  std::fesetenv(FE_DFL_ENV);
}

TEST(Environment, AShortageOnAnotherThreadReachesTheCaller) {
  const ThreadPool pool = make_thread_pool(3);
  const auto take_too_much = [](size_t, size_t) { make_tensor(Type::u8, {memory_limit() + 4}); };
  EXPECT_THROW(parallel_for(pool.get(), 8, 1, take_too_much), Shortage);
  EXPECT_EQ(thread_count(pool.get()), 3);
}

TEST(Environment, TheLeastLimitOfAnyControlGroupCounts) {
  const fs::path root = fs::path(testing::TempDir()) / ("cgroups" + std::to_string(getpid()));
  const auto put = [&](const std::string& name, std::string_view text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(cgroup_memory_limit(root), SIZE_MAX);
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  EXPECT_EQ(cgroup_memory_limit(root), 5000);
  put("proc/self/cgroup", "5:cpu:/job\n4:memory:/docker/1f\n0::/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(cgroup_memory_limit(root), 7000);
  fs::remove_all(root);
}

}  // namespace
}  // namespace ulpscope
