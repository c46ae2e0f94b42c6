// Integer products, expands and small calls.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "ulpscope/bench/cpu/peers.h"
#include "ulpscope/bench/cpu/tables.h"
#include "ulpscope/reference/expand.h"
#include "ulpscope/reference/format.h"
#include "ulpscope/reference/magnitude.h"
#include "ulpscope/reference/parallel.h"
#include "ulpscope/reference/product.h"

namespace ulpscope {
namespace {

// A job of so many operations or bytes, timed for the reference and one peer.
struct Duel {
  std::string name;
  double amount;
};

Table duel_table(const std::string& unit, const std::string& peer, const std::vector<Duel>& duels) {
  return [=](const Timings& timings) {
    std::vector<Row> rows;
    for (const auto& [name, amount] : duels) {
      const double ours = timings.seconds(name, "reference"), theirs = timings.seconds(name, peer);
      rows.push_back({name, {1e-9 * amount / ours, 1e-9 * amount / theirs, theirs / ours}});
    }
    print_table(unit, {{"reference", 1}, {peer, 1}, {"ratio", 2}}, rows);
  };
}

void print_small_calls(const Timings& timings, const std::vector<std::string>& names) {
  const std::vector<Column> columns = {{"multiply", 2}, {"magnitudes", 2},  {"widen", 2},
                                       {"narrow", 2},   {"copy_matrix", 2}, {"make_tensor", 2}};
  std::vector<Row> rows;
  for (const std::string& name : names) {
    Row& row = rows.emplace_back(Row{name});
    for (const Column& column : columns) {
      row.values.push_back(1e6 * timings.seconds(name, column.title));
    }
  }
  print_table("microseconds, by size of each axis", columns, rows);
}

}  // namespace

Table add_integer_products(const Arrays& data, pthreadpool_t pool) {
  std::vector<Duel> duels;
  for (const size_t size : {64, 256, 1023, 2048}) {
    const Factors product = factors(data, Layout::gemm, Type::i32, size, size, size);
    Timings::add(product.name, "reference", [=] { multiply({product.a, product.b}, pool); });
    Timings::add(product.name, "eigen", [=] { eigen_product(product.a, product.b, pool); });
    duels.push_back({product.name, product.flops()});
  }
  return duel_table("integer Gop/s", "eigen", duels);
}

// The peer copies as many bytes into a new tensor.
Table add_expands(const Arrays& data, pthreadpool_t pool) {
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
          fmt::format("{}/{}/{}", (mode == ExpandMode::tile ? "tile" : "repeat"),
                      fmt::join(input.shape, "x"), fmt::join(times, "x"));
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
  return duel_table("expand, GB/s written", "memcpy", duels);
}

// A suite makes thousands of these calls.
Table add_small_calls(const Arrays& data, pthreadpool_t pool) {
  std::vector<std::string> rows;
  for (const size_t size : {1, 7, 17, 64}) {
    const Factors product = factors(data, Layout::gemm, Type::f16, size, size, size);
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
  return [rows](const Timings& timings) { print_small_calls(timings, rows); };
}

}  // namespace ulpscope
