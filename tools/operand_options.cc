#include "ulpscope/tools/operand_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {

std::vector<Option> OperandOptions::options() {
  std::map<std::string, std::vector<std::string>> helps;
  std::vector<std::string_view> names;
  for (const Operation& op : operations()) {
    names.push_back(op.name);
    for (size_t i = 0; i < op.operands.size() - size_t{!op.has_scalars}; ++i) {
      helps[std::string(op.operands[i])].push_back(
          fmt::format("{}: {}", op.name, fmt::join(op.axes[i], " by ")));
    }
  }
  std::vector<Option> all = {
      {"--op", &op_name, "OP",
       fmt::format("{}; by default the operands decide", fmt::join(names, ", "))}};
  for (const auto& [operand, help] : helps) {
    all.push_back({"--" + operand, &files[operand], "FILE", fmt::to_string(fmt::join(help, ". "))});
  }
  all[1].help += ". A FILE is x.npy, x.safetensors:TENSOR or x.gguf:TENSOR";
  all.insert(
      all.end(),
      {{"--alpha", &alpha, "X", "gemm: 1 by default"},
       {"--beta", &beta, "X", "gemm: 0 by default. It scales --c"},
       {"--activation", &activation, "NAME",
        "Applied last: relu, relu6, clamp=LOW,HIGH or leaky_relu=SLOPE"},
       {"--times", &times, "N,C,H,W", "expand: the factors"},
       {"--mode", &mode, "MODE", "expand: tile (the default) or repeat"},
       {"--type", &types, "OPERAND=TYPE",
        "A type that a file cannot mark, as in weights=q4_0; once for each operand"},
       {"--scale", &scales, "OPERAND=FILE", "A factor's scales, for groups along k; or one number"},
       {"--zero", &zeros, "OPERAND=FILE", "Likewise what is taken off its codes first"},
       {"--group", &groups, "OPERAND=N", "The size of those groups, if the shapes leave a doubt"}});
  return all;
}

}  // namespace ulpscope
