#include "ulpscope/gpu/worker/typedefs.h"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace ulpscope {
namespace {

// Only a float makes 1 / 2 more than zero, and only a signed type makes -1 less than zero. Each
// answer is -1 or 0 in the type itself, and is read from the top byte of its first lane.
constexpr std::string_view kQuestions = R"(
kernel void ulpscope_type(global unsigned char* ulpscope_out) {{
  const {0} ulpscope_zero = ({0})0;
  union {{ {0} value; unsigned char bytes[sizeof({0})]; }} ulpscope_answer;
  ulpscope_out[0] = sizeof({0}) / (vec_step({0}));
  ulpscope_out[1] = vec_step({0});
  ulpscope_answer.value = ({0})1 / ({0})2 > ulpscope_zero ? ({0})-1 : ulpscope_zero;
  ulpscope_out[2] = ulpscope_answer.bytes[ulpscope_out[0] - 1];
  ulpscope_answer.value = ({0})-1 < ulpscope_zero ? ({0})-1 : ulpscope_zero;
  ulpscope_out[3] = ulpscope_answer.bytes[ulpscope_out[0] - 1];
}}
)";

// The name as it is, if the questions do not compile: it is then a struct or a sampler.
std::string builtin_name(const std::string& name, const Program& program,
                         const cl::CommandQueue& queue) {
  const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
  const cl::Program asking(context, program.source + fmt::format(kQuestions, name));
  if (clBuildProgram(asking(), 0, nullptr, program.options.c_str(), nullptr, nullptr) != 0) {
    return name;
  }
  std::array<uint8_t, 4> answers{};
  const cl::Buffer buffer(context, CL_MEM_READ_WRITE, answers.size());
  cl::Kernel kernel(asking, "ulpscope_type");
  kernel.setArg(0, buffer);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, {1}, {1});
  queue.enqueueReadBuffer(buffer, CL_TRUE, 0, answers.size(), answers.data());
  const auto [bytes, lanes, is_float, is_signed] = answers;
  constexpr std::string_view kNames[3][4] = {{"uchar", "ushort", "uint", "ulong"},
                                             {"char", "short", "int", "long"},
                                             {"", "half", "float", "double"}};
  const std::string scalar(
      kNames[is_float != 0 ? 2 : int{is_signed != 0}][std::countr_zero(bytes) % 4]);
  return lanes == 1 ? scalar : scalar + std::to_string(lanes);
}

}  // namespace

void resolve_typedefs(const Program& program, const cl::CommandQueue& queue,
                      std::map<std::string, Signature>& signatures) {
  std::map<std::string, std::string> known{{"", ""}, {"sampler_t", "sampler_t"}};
  for (auto& [kernel, signature] : signatures) {
    for (auto& [name, type, space] : signature.parameters) {
      if (space != AddressSpace::value || value_type(type).bytes != 0) continue;
      if (type.starts_with("image") || type.starts_with("struct ")) continue;
      if (!known.contains(type)) known[type] = builtin_name(type, program, queue);
      type = known[type];
    }
  }
}

}  // namespace ulpscope
