#include "ulpscope/bench/host.h"

#include <fmt/format.h>

#include "ulpscope/base/stopwatch.h"
#include "ulpscope/bench/eigen_product.h"
#include "ulpscope/bench/timing.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/compare/verdict/judge.h"
#include "ulpscope/gpu/protocol.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

auto widest_eigen_product() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return eigen_product_avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return eigen_product_avx2;
#endif
  return eigen_product_baseline;
}

// One block of the output for each thread, as nearly square as the threads divide.
void eigen_multiply(const Product& product, float* c, pthreadpool_t pool) {
  const size_t m = product.a.rows, n = product.b.cols, k = product.a.cols;
  const size_t threads = std::clamp<size_t>(m * n * k >> 19, 1, thread_count(pool));
  size_t down = 1;
  for (size_t parts = 2; parts <= std::min(threads, m); ++parts) {
    if (threads % parts == 0 && m / parts + n * parts / threads < m / down + n * down / threads) {
      down = parts;
    }
  }
  const size_t across = threads / down;
  const bool transposed = product.b.col_stride != 1;
  parallel_for(pool, threads, 1, [&](size_t part, size_t) {
    const size_t y = part / across, x = part % across, row = m * y / down, col = n * x / across;
    widest_eigen_product()({static_cast<const float*>(product.a.data) + row * k,
                            static_cast<const float*>(product.b.data) + col * product.b.col_stride,
                            &c[row * n + col], m * (y + 1) / down - row, n * (x + 1) / across - col,
                            k, transposed ? k : n, n, transposed});
  });
}

// A thread takes whole matrices of a stack.
void eigen_multiply_all(const Product& product, const Tensor& c, pthreadpool_t pool) {
  const size_t m = product.rows(), n = product.b.cols, k = product.a.cols;
  parallel_for(pool, product.stack.count(), 1 + (1 << 19) / (m * n * k),
               [&](size_t begin, size_t end) {
                 for (size_t i = begin; i < end; ++i) {
                   eigen_multiply({product.a.block(product.stack.source(0, i) * m, 0, m, k),
                                   product.b.block(product.stack.source(1, i) * k, 0, k, n)},
                                  &c.as<float>()[i * m * n], pool);
                 }
               });
}

std::vector<double> time_in_turn(const std::vector<Operands>& copies,
                                 const std::function<void(const Operands&)>& body) {
  size_t turn = 0;
  const auto once = [&] {
    const Stopwatch watch;
    body(copies[turn++ % copies.size()]);
    return watch.seconds();
  };
  std::vector<double> seconds(repetitions(once()));
  for (size_t warm_up = seconds.size() / 4; warm_up > 0; --warm_up) once();
  for (double& each : seconds) each = once();
  return seconds;
}

}  // namespace

DeviceRecord host_record(pthreadpool_t pool) {
  return {.name = fmt::format("host CPU, {} threads", pthreadpool_get_threads_count(pool)),
          .kind = std::string(kHostKind)};
}

std::vector<Result> bench_host(const Case& test, pthreadpool_t pool) {
  Case plain = test;
  plain.alpha = plain.beta = std::nullopt;
  const Recipe recipe = recipe_of({.op = test.op}, plain);
  std::vector<Operands> copies{generate(recipe, pool)};
  size_t bytes = 0;
  for (size_t i = 0; i < needed_inputs(test.op); ++i) bytes += copies[0].tensors[i].bytes().size();
  while (copies.size() < rotation_copies(bytes)) copies.push_back(generate(recipe, pool));

  const DeviceRecord host = host_record(pool);
  Result reference = result_for(test, "reference", host.name, Status::pass);
  reference.timing = summarise(
      time_in_turn(copies, [&](const Operands& operands) { reference_result(operands, pool); }),
      recipe, host);
  if (test.op->copies) return {reference};

  const Tensor c = make_tensor(Type::f32, output_shape(copies[0]));
  const auto seconds = time_in_turn(
      copies, [&](const Operands& operands) { eigen_multiply_all(as_product(operands), c, pool); });
  Result eigen = result_for(test, "eigen_f32", host.name);
  conclude(eigen, judge(solve(copies[0], pool), {}, c, pool));
  if (eigen.status == Status::pass) eigen.timing = summarise(seconds, recipe, host);
  return {reference, eigen};
}

}  // namespace ulpscope
