#include "ulpscope/bench/cpu/operands.h"

#include <fmt/format.h>

#include <random>
#include <vector>

#include "ulpscope/reference/format.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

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

}  // namespace

Arrays make_arrays(pthreadpool_t pool) {
  return {normal_values(Type::f32, pool), normal_values(Type::f16, pool)};
}

Factors factors(const Arrays& data, Layout layout, Type type, size_t m, size_t n, size_t k) {
  const Type a_type = is_integer(type) ? type : Type::f32;
  const void* weights = (type == Type::f16 ? data.halves : data.floats).data();
  const bool gemm = layout == Layout::gemm;
  return {fmt::format("{}/{}/{}x{}x{}", gemm ? "gemm" : "layer", name(type), m, n, k),
          {data.floats.as<float>().last(m * k).data(), a_type, m, k, k, 1},
          {weights, type, k, n, gemm ? n : 1, gemm ? 1 : k}};
}

}  // namespace ulpscope
