// Prints the reference's time, in seconds, for each "BATCH M N K" on standard input.
// bench/stacks_with_numpy.py runs it in turn with NumPy.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "ulpscope/base/stopwatch.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/product.h"

int main() try {
  using namespace ulpscope;
  const ThreadPool pool = make_thread_pool();
  for (size_t batch = 0, m = 0, n = 0, k = 0; std::cin >> batch >> m >> n >> k;) {
    const Tensor a = make_tensor(Type::f32, {batch, m, k}),
                 b = make_tensor(Type::f32, {batch, k, n});
    for (const Tensor& factor : {a, b}) {
      std::ranges::generate(factor.as<float>(),
                            [i = 0]() mutable { return float(++i % 1009) / 1013; });
    }
    std::vector<double> seconds(5);
    for (double& each : seconds) {
      const Stopwatch watch;
      multiply({.a = a.matrix(), .b = b.matrix(), .stack = {{{batch}}}}, pool.get());
      each = watch.seconds();
    }
    std::ranges::sort(seconds);
    fmt::print("{}\n", seconds[seconds.size() / 2]);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
