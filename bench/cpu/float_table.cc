// Floating-point products, beside the peers and the limits.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "ulpscope/bench/cpu/limits.h"
#include "ulpscope/bench/cpu/peers.h"
#include "ulpscope/bench/cpu/tables.h"
#include "ulpscope/reference/magnitude.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/product.h"

namespace ulpscope {
namespace {

constexpr size_t kMultiplyAdds = size_t{1} << 29;

std::vector<Factors> float_products(const Arrays& data) {
  std::vector<Factors> all;
  for (size_t size = 64; size <= 4096; size *= 2) {
    all.push_back(factors(data, Layout::gemm, Type::f32, size, size, size));
  }
  const size_t odd[][3] = {{67, 65, 63},     {191, 193, 197}, {333, 777, 555}, {1023, 1025, 1027},
                           {3001, 17, 2003}, {1, 5003, 9001}, {7, 5003, 9001}};
  for (const auto& [m, n, k] : odd) all.push_back(factors(data, Layout::gemm, Type::f32, m, n, k));
  // Inputs, outputs and batch, from AlexNet, VGG-A, OverFeat and a language model.
  const size_t layers[][3] = {{9216, 4096, 128}, {4096, 4096, 128},  {4096, 1000, 128},
                              {25088, 4096, 64}, {36864, 3072, 128}, {3072, 4096, 128},
                              {14336, 4096, 512}};
  for (const Type type : {Type::f32, Type::f16}) {
    for (const auto& [inputs, outputs, large] : layers) {
      for (const size_t batch : {size_t{1}, size_t{8}, large}) {
        all.push_back(factors(data, Layout::layer, type, batch, outputs, inputs));
      }
    }
  }
  return all;
}

// A peer's time means nothing unless it computes the same product.
void check_peers(const Arrays& data, pthreadpool_t pool) {
  using Peer = Tensor (*)(const MatrixView&, const MatrixView&, pthreadpool_t);
  std::vector<Peer> peers = {scalar_product, eigen_product};
#ifdef ULPSCOPE_HAVE_OPENBLAS
  peers.push_back(openblas_product);
#endif
  const auto close = [](double a, double b) { return std::abs(a - b) < 1e-10; };
  for (const size_t m : {1, 300}) {
    for (const Factors& product : {factors(data, Layout::gemm, Type::f32, m, 101, 203),
                                   factors(data, Layout::layer, Type::f16, m, 401, 203)}) {
      const Tensor wanted = multiply({product.a, product.b}, pool);
      for (const Peer peer : peers) {
        if (!std::ranges::equal(peer(product.a, product.b, pool).as<double>(), wanted.as<double>(),
                                close)) {
          throw std::logic_error("a peer disagrees on " + product.name);
        }
      }
    }
  }
}

void add_limits(const Arrays& data, pthreadpool_t pool) {
  Timings::add("limit", "fma", [=] {
    parallel_for(pool, 64 * thread_count(pool), 1, [](size_t, size_t) {
      benchmark::DoNotOptimize(multiply_add(kMultiplyAdds / 64));
    });
  });
  Timings::add("limit", "read", [=] {
    parallel_for(pool, kElements, kPiece, [&](size_t begin, size_t) {
      benchmark::DoNotOptimize(read_words(data.floats.as<uint32_t>().subspan(begin, kPiece)));
    });
  });
}

void add_product(const Factors& product, pthreadpool_t pool) {
  const MatrixView a = product.a, b = product.b;
  Timings::add(product.name, "reference", [=] { multiply({a, b}, pool); });
  Timings::add(product.name, "eigen", [=] { eigen_product(a, b, pool); });
  Timings::add(product.name, "magnitudes", [=] { magnitudes(a, b, pool); });
  if (product.flops() <= 0x1p31) {
    Timings::add(product.name, "scalar", [=] { scalar_product(a, b, pool); });
  }
#ifdef ULPSCOPE_HAVE_OPENBLAS
  Timings::add(product.name, "openblas", [=] { openblas_product(a, b, pool); });
#endif
}

void print_float_products(const Timings& timings, const std::vector<Factors>& products,
                          size_t threads) {
  const double peak = 2e-9 * kMultiplyAdds * threads / timings.seconds("limit", "fma");
  const double bandwidth = 4e-9 * kElements / timings.seconds("limit", "read");
  print_table("limit", {{"fp64 GFLOP/s", 0}, {"read GB/s", 1}},
              {{"all threads", {peak, bandwidth}}});
  std::vector<Row> rows;
  std::vector<double> leads;
  for (const Factors& product : products) {
    const auto rate = [&](const char* column) {
      return 1e-9 * product.flops() / timings.seconds(product.name, column);
    };
    const double ours = rate("reference");
    const double lead =
        ours / std::fmax(rate("scalar"), std::fmax(rate("eigen"), rate("openblas")));
    // One row reads each weight once, for two operations.
    const double reads = product.a.rows == 1 ? ours * bit_width(product.b.type) / 16 : std::nan("");
    rows.push_back({product.name,
                    {ours, rate("scalar"), rate("eigen"), rate("openblas"), lead, 100 * ours / peak,
                     100 * reads / bandwidth, ours / rate("magnitudes")}});
    if (!std::isnan(lead)) leads.push_back(lead);
  }
  print_table("GFLOP/s, m x n x k",
              {{"reference", 1},
               {"scalar", 1},
               {"Eigen", 1},
               {"OpenBLAS", 1},
               {"x best", 2},
               {"% peak", 0},
               {"% read", 0},
               {"magnitudes", 2}},
              rows);
  if (leads.empty()) return;
  double logs = 0;
  for (const double lead : leads) logs += std::log(lead);
  fmt::print("\nOver {} shapes, {:.2f}x the best peer in geometric mean, and at least {:.2f}x.\n",
             leads.size(), std::exp(logs / leads.size()), std::ranges::min(leads));
}

}  // namespace

Table add_float_products(const Arrays& data, pthreadpool_t pool) {
  check_peers(data, pool);
  add_limits(data, pool);
  const std::vector<Factors> products = float_products(data);
  for (const Factors& product : products) add_product(product, pool);
  return
      [=](const Timings& timings) { print_float_products(timings, products, thread_count(pool)); };
}

}  // namespace ulpscope
