// The built-in kernels and CLBlast as Google Benchmark cases, named DEVICE/KERNEL/CASE. An
// iteration reports the median device time of a verified, warmed-up series, as `ulpscope bench`
// does.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "ulpscope/bench/bench.h"
#include "ulpscope/compare/opencl/kernel_subject.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/gpu/catalog.h"
#include "ulpscope/gpu/discovery.h"
#include "ulpscope/gpu/limits.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

void measure(benchmark::State& state, const std::shared_ptr<Subject>& subject, const Case& test,
             pthreadpool_t pool) {
  for ([[maybe_unused]] const auto iteration : state) {
    const Result result = bench_kernel(*subject, test, {}, generated_problems(pool), pool);
    if (!result.timing || !result.verdict) return state.SkipWithError(result.reason.c_str());
    state.SetIterationTime(result.timing->seconds);
    state.counters = {{"GFLOP/s", result.timing->gflops},
                      {"GB/s", result.timing->gbytes},
                      {"max_ulp", result.verdict->metrics.ulp.max}};
  }
}

void run_benchmarks() {
  std::vector<Kernel> kernels = builtin_kernels(operations());
  if (has_clblast()) {
    kernels.insert(kernels.end(), {clblast_kernel(operation("gemm")),
                                   clblast_kernel(operation("fully_connected"))});
  }
  const ThreadPool pool = make_thread_pool();
  Sessions sessions;
  for (const Device& device : select_devices(discover_devices(Deadlines{}.setup()), {})) {
    Session& session = sessions.emplace_back(device, Deadlines{});
    for (const Kernel& kernel : kernels) {
      for (const Case& test : bench_cases({}, 1)) {
        if (test.op != kernel.contract.op || !unsupported(kernel, device).empty()) continue;
        const std::string label =
            fmt::format("{}/{}/{}", device.name, kernel.name, to_string(test));
        benchmark::RegisterBenchmark(label.c_str(), measure,
                                     std::shared_ptr(subject_of(kernel, session)), test, pool.get())
            ->UseManualTime()
            ->Iterations(1)
            ->Unit(benchmark::kMicrosecond);
      }
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace ulpscope

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  ulpscope::run_benchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
