#include "ulpscope/gpu/worker/clblast.h"

#if ULPSCOPE_HAS_CLBLAST
#include <clblast.h>

#include <cstring>

namespace ulpscope {

cl::Event call_clblast(const Launch& launch, const std::vector<cl::Buffer>& buffers,
                       cl::CommandQueue& queue) {
  const auto value = [&]<class T>(size_t i, T result) {
    std::memcpy(&result, launch.arguments[i].bytes.data(), sizeof result);
    return result;
  };
  const auto size = [&](size_t i) { return size_t(value(i, int32_t{})); };
  const auto buffer = [&](size_t i) { return buffers[launch.arguments[i].number](); };
  const size_t m = size(0), n = size(1), k = size(2);
  const float alpha = value(3, float{}), beta = value(10, float{});

  using clblast::Transpose;
  constexpr auto kRows = clblast::Layout::kRowMajor;
  cl::Event event;
  const clblast::StatusCode status =
      launch.kernel == "sgemv"
          ? clblast::Gemv(kRows, Transpose::kNo, n, k, alpha, buffer(7), size(8), size(9),
                          buffer(4), size(5), 1, beta, buffer(11), size(12), 1, &queue(), &event())
          : clblast::Gemm(kRows, Transpose::kNo,
                          launch.kernel == "sgemm" ? Transpose::kNo : Transpose::kYes, m, n, k,
                          alpha, buffer(4), size(5), size(6), buffer(7), size(8), size(9), beta,
                          buffer(11), size(12), size(13), &queue(), &event());
  if (status != clblast::StatusCode::kSuccess) throw cl::Error(cl_int(status), "CLBlast");
  return event;
}

}  // namespace ulpscope
#else
cl::Event ulpscope::call_clblast(const Launch&, const std::vector<cl::Buffer>&, cl::CommandQueue&) {
  throw cl::Error(CL_INVALID_OPERATION, "CLBlast");
}
#endif
