// Times the reference beside its peers and the machine's limits, and prints the ratios.
// Takes Google Benchmark's flags, and --avx2 to keep the reference and the limits off AVX-512.
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>

#include "ulpscope/bench/cpu/limits.h"
#include "ulpscope/bench/cpu/peers.h"
#include "ulpscope/bench/cpu/timings.h"
#include "ulpscope/reference/expand.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/magnitude.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/product.h"

namespace ulpscope {
namespace {

constexpr size_t kElements = size_t{1} << 27;
constexpr size_t kMultiplyAdds = size_t{1} << 29;
constexpr size_t kPiece = size_t{1} << 20;

// Every operand is a view of one of these arrays.
struct Data {
  Tensor floats, halves;
};

Tensor normal_values(Type type, pthreadpool_t pool) {
  std::vector<float> values(kPiece);
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (float& value : values) value = normal(random);
  Tensor tensor = make_tensor(type, {kElements});
  parallel_for(pool, kElements, kPiece,
               [&](size_t begin, size_t) { narrow(values, type, tensor.data(), begin); });
  return tensor;
}

struct Factors {
  std::string name;
  MatrixView a, b;

  [[nodiscard]] double flops() const { return 2.0 * a.rows * a.cols * b.cols; }
};

// B comes from the start of its array, and A from the end. Integers are the floats' bits.
Factors factors(const Data& data, Op op, Type type, size_t m, size_t n, size_t k) {
  const Type a_type = is_integer(type) ? type : Type::f32;
  const void* weights = (type == Type::f16 ? data.halves : data.floats).data();
  const bool gemm = op == Op::gemm;
  return {fmt::format("{}/{}/{}x{}x{}", gemm ? "gemm" : "layer", name(type), m, n, k),
          {data.floats.as<float>().last(m * k).data(), a_type, m, k, k, 1},
          {weights, type, k, n, gemm ? n : 1, gemm ? 1 : k}};
}

std::vector<Factors> float_products(const Data& data) {
  std::vector<Factors> all;
  for (size_t size = 64; size <= 4096; size *= 2) {
    all.push_back(factors(data, Op::gemm, Type::f32, size, size, size));
  }
  const size_t odd[][3] = {{67, 65, 63},     {191, 193, 197}, {333, 777, 555}, {1023, 1025, 1027},
                           {3001, 17, 2003}, {1, 5003, 9001}, {7, 5003, 9001}};
  for (const auto& [m, n, k] : odd) all.push_back(factors(data, Op::gemm, Type::f32, m, n, k));
  // Inputs, outputs and batch, from AlexNet, VGG-A, OverFeat and a language model.
  const size_t layers[][3] = {{9216, 4096, 128}, {4096, 4096, 128},  {4096, 1000, 128},
                              {25088, 4096, 64}, {36864, 3072, 128}, {3072, 4096, 128},
                              {14336, 4096, 512}};
  for (const Type type : {Type::f32, Type::f16}) {
    for (const auto& [inputs, outputs, large] : layers) {
      for (const size_t batch : {size_t{1}, size_t{8}, large}) {
        all.push_back(factors(data, Op::fully_connected, type, batch, outputs, inputs));
      }
    }
  }
  return all;
}

// A peer's time means nothing unless it computes the same product.
void check_peers(const Data& data, pthreadpool_t pool) {
  using Peer = Tensor (*)(const MatrixView&, const MatrixView&, pthreadpool_t);
  std::vector<Peer> peers = {scalar_product, eigen_product};
#ifdef ULPSCOPE_HAVE_OPENBLAS
  peers.push_back(openblas_product);
#endif
  const auto close = [](double a, double b) { return std::abs(a - b) < 1e-10; };
  for (const size_t m : {1, 300}) {
    for (const Factors& product : {factors(data, Op::gemm, Type::f32, m, 101, 203),
                                   factors(data, Op::fully_connected, Type::f16, m, 401, 203)}) {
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

void add_limits(const Data& data, pthreadpool_t pool) {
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
  if (is_integer(a.type)) return;
  Timings::add(product.name, "magnitudes", [=] { magnitudes(a, b, pool); });
  if (product.flops() <= 0x1p31)
    Timings::add(product.name, "scalar", [=] { scalar_product(a, b, pool); });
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

// A job of so many operations or bytes, timed for the reference and one peer.
struct Duel {
  std::string name;
  double amount;
};

void print_duels(const Timings& timings, const std::string& unit, const std::string& peer,
                 const std::vector<Duel>& duels) {
  std::vector<Row> rows;
  for (const auto& [name, amount] : duels) {
    const double ours = timings.seconds(name, "reference"), theirs = timings.seconds(name, peer);
    rows.push_back({name, {1e-9 * amount / ours, 1e-9 * amount / theirs, theirs / ours}});
  }
  print_table(unit, {{"reference", 1}, {peer, 1}, {"ratio", 2}}, rows);
}

std::vector<Duel> add_integer_products(const Data& data, pthreadpool_t pool) {
  std::vector<Duel> duels;
  for (const size_t size : {64, 256, 1023, 2048}) {
    const Factors product = factors(data, Op::gemm, Type::i32, size, size, size);
    add_product(product, pool);
    duels.push_back({product.name, product.flops()});
  }
  return duels;
}

// The peer copies as many bytes into a new tensor.
std::vector<Duel> add_expands(const Data& data, pthreadpool_t pool) {
  const std::pair<Shape, Times> cases[] = {{{1, 64, 56, 56}, {1, 1, 2, 2}},
                                           {{8, 64, 112, 112}, {1, 1, 2, 2}},
                                           {{16, 512, 7, 7}, {2, 2, 3, 3}},
                                           {{64, 1024, 1, 1}, {1, 1, 14, 14}},
                                           {{1, 3, 224, 224}, {128, 1, 1, 1}}};
  std::vector<Duel> duels;
  for (const auto& sizes : cases) {
    for (const ExpandMode mode : {ExpandMode::tile, ExpandMode::repeat}) {
      const Tensor input{Type::f32, sizes.first, false, data.floats.storage};
      const Times times = sizes.second;
      const size_t count = input.count() * times[0] * times[1] * times[2] * times[3];
      const std::string row =
          fmt::format("{}/{}/{}", name(mode), fmt::join(input.shape, "x"), fmt::join(times, "x"));
      Timings::add(row, "reference", [=] { expand(input, times, mode, pool); });
      Timings::add(row, "memcpy", [=] {
        const Tensor copy = make_tensor(Type::u8, {4 * count});
        parallel_for(pool, copy.count(), kPiece, [&](size_t begin, size_t end) {
          std::memcpy(copy.data() + begin, input.data() + begin, end - begin);
        });
      });
      duels.push_back({row, 4.0 * count});
    }
  }
  return duels;
}

// A suite makes thousands of these calls.
std::vector<std::string> add_small_calls(const Data& data, pthreadpool_t pool) {
  std::vector<std::string> rows;
  for (const size_t size : {1, 7, 17, 64}) {
    const Factors product = factors(data, Op::gemm, Type::f16, size, size, size);
    const MatrixView a = product.a, b = product.b;
    const Tensor out = make_tensor(Type::f64, {size, size});
    const std::span<const float> floats = data.floats.as<float>().first(size * size);
    const std::string& row = rows.emplace_back(fmt::format("call/{}", size));
    Timings::add(row, "multiply", [=] { multiply({a, b}, pool); });
    Timings::add(row, "magnitudes", [=] { magnitudes(a, b, pool); });
    Timings::add(row, "widen", [=] { widen(b.data, b.type, 0, out.as<double>()); });
    Timings::add(row, "narrow", [=] { narrow(floats, Type::f16, out.data(), 0); });
    Timings::add(row, "copy_matrix", [=] { copy_matrix(a, out.data(), 0, 1, size, pool); });
    Timings::add(row, "make_tensor", [=] { make_tensor(Type::f32, {size, size}); });
  }
  return rows;
}

void print_small_calls(const Timings& timings, const std::vector<std::string>& names) {
  const std::vector<Column> columns = {{"multiply", 2}, {"magnitudes", 2},  {"widen", 2},
                                       {"narrow", 2},   {"copy_matrix", 2}, {"make_tensor", 2}};
  std::vector<Row> rows;
  for (const std::string& name : names) {
    Row& row = rows.emplace_back(Row{name});
    for (const Column& column : columns)
      row.values.push_back(1e6 * timings.seconds(name, column.title));
  }
  print_table("microseconds, by size of each axis", columns, rows);
}

// The cost of a page fault varies tenfold in virtual machines, and would fall mostly on the peers,
// whose wide copies are large. So every contender allocates from a heap that is already mapped.
void prepare_heap(pthreadpool_t pool) {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
#endif
  const Tensor heap = make_tensor(Type::u8, {16 * kElements});
  parallel_for(pool, heap.count(), 16 * kPiece,
               [&](size_t begin, size_t end) { std::memset(heap.data() + begin, 1, end - begin); });
}

void run() {
  const ThreadPool threads = make_thread_pool();
  pthreadpool_t pool = threads.get();
  fmt::print("{} threads, Highway target {}\n", thread_count(pool), instruction_set());
#ifdef ULPSCOPE_HAVE_OPENBLAS
  fmt::print("{}\n", start_openblas(pool));
#endif
  prepare_heap(pool);
  const Data data{normal_values(Type::f32, pool), normal_values(Type::f16, pool)};
  check_peers(data, pool);
  add_limits(data, pool);
  const std::vector<Factors> products = float_products(data);
  for (const Factors& product : products) add_product(product, pool);
  const std::vector<Duel> integers = add_integer_products(data, pool);
  const std::vector<Duel> expands = add_expands(data, pool);
  const std::vector<std::string> calls = add_small_calls(data, pool);

  Timings timings;
  benchmark::RunSpecifiedBenchmarks(&timings);
  print_float_products(timings, products, thread_count(pool));
  print_duels(timings, "integer Gop/s", "eigen", integers);
  print_duels(timings, "expand, GB/s written", "memcpy", expands);
  print_small_calls(timings, calls);
}

}  // namespace
}  // namespace ulpscope

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc == 2 && std::string_view(argv[1]) == "--avx2") {
    ulpscope::disable_avx512();
  } else if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  ulpscope::run();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
