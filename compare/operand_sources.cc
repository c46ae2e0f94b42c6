#include "ulpscope/compare/operand_sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/problem/behaviour.h"
#include "ulpscope/compare/problem/case.h"
#include "ulpscope/reference/quantised.h"

namespace ulpscope {
namespace {

Times parse_times(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, ',');
  Times times = {};
  for (size_t i = 0; i < times.size() && parts.size() == times.size(); ++i) {
    times[i] = parse_number<size_t>(trim(parts[i])).value_or(0);
  }
  if (std::ranges::min(times) == 0 || std::ranges::max(times) > kMaxSize) {
    throw Error(
        fmt::format("bad --times '{}'; give four whole numbers from 1, as in 1,1,2,2", text));
  }
  return times;
}

// The last value that an option of the form NAME=VALUE gives to `wanted`.
std::optional<std::string> value_for(std::string_view wanted, std::span<const std::string> texts,
                                     Names known, std::string_view option, std::string_view what) {
  std::optional<std::string> value;
  for (const std::string& text : texts) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw Error(fmt::format("bad {} '{}'; give OPERAND={}", option, text, what));
    }
    if (known[index_of(known, text.substr(0, equals), "operand")] == wanted) {
      value = text.substr(equals + 1);
    }
  }
  return value;
}

// The same elements in row-major order, as a matrix of one column.
Tensor as_column(const Tensor& tensor) {
  if (tensor.empty() || tensor.quantised) return tensor;
  Tensor column = make_tensor(tensor.type, {tensor.count(), 1});
  copy_matrix(tensor.matrix(), column.data(), 0, tensor.matrix().cols, 1, nullptr);
  return column;
}

// NumPy has no bf16, which is so often saved as its bits.
void refuse_bits_among_floats(const Operands& operands, const Tensor& got = {}) {
  std::string options;
  bool has_floats = false;
  const auto see = [&](const Tensor& tensor, std::string_view operand) {
    if (tensor.empty()) return;
    has_floats |= !is_integer(tensor.type);
    if (tensor.type == Type::u16) options += fmt::format(" --type {}=bf16", operand);
  };
  for (size_t i = 0; i < operands.op->operands.size(); ++i) {
    see(operands.tensors[i], operands.op->operands[i]);
  }
  see(got, "got");
  if (has_floats && !options.empty()) {
    throw Error("uint16 and floating-point arrays do not go together; for bits of bf16, give" +
                options);
  }
}

}  // namespace

bool OperandSources::any() const { return !flags().empty(); }

bool OperandSources::has(const std::string& operand) const {
  return files.contains(operand) && !files.at(operand).empty();
}

Op OperandSources::chosen_op() const {
  if (!op_name.empty()) return operation(op_name);
  const auto fit = [&](const Operation& op) {
    return int{op.has_times && !times.empty()} +
           std::ranges::count_if(files, [&](const auto& file) {
             return !file.second.empty() && std::ranges::count(op.operands, file.first) != 0;
           });
  };
  const Op best = &*std::ranges::max_element(operations(), {}, fit);
  if (std::ranges::count(operations(), fit(*best), fit) == 1) return best;
  throw Error("give the operands: --a and --b, --input and --weights, or --input and --times");
}

std::optional<Type> OperandSources::type_of(std::string_view operand) const {
  const Op op = chosen_op();
  std::vector<std::string> names(op->operands.begin(), op->operands.end());
  names.emplace_back("got");
  for (size_t i = 0; i < needed_inputs(op) && !op->copies; ++i) {
    names.insert(names.end(), {names[i] + ".scale", names[i] + ".zero"});
  }
  const std::vector<std::string_view> known(names.begin(), names.end());
  const std::optional<std::string> word = value_for(operand, types, known, "--type", "TYPE");
  return word ? std::optional(parse_operand_type(*word)) : std::nullopt;
}

Tensor OperandSources::with_groups(const Tensor& codes, Op op, size_t factor) const {
  const std::string operand(op->operands[factor]);
  const Names factors = Names(op->operands).first(needed_inputs(op));
  const auto scale = value_for(operand, scales, factors, "--scale", "FILE"),
             zero = value_for(operand, zeros, factors, "--zero", "FILE"),
             size = value_for(operand, groups, factors, "--group", "N");
  if (!scale && !size && zero.value_or("0") == "0") return codes;
  if (op->copies) throw Error(fmt::format("{} takes no --scale, --zero or --group", name(op)));
  if (codes.empty()) throw Error(fmt::format("the scales or zeros of {0} need --{0}", operand));
  Groups given{.size = size ? parse_count(*size, "--group", kMaxSize) : 0};
  if (const auto number = scale ? parse_number<float>(*scale) : std::nullopt) {
    given.scales = make_tensor(Type::f32, {1});
    given.scales.as<float>()[0] = *number;
  } else if (scale) {
    given.scales = reader(*scale, type_of(operand + ".scale"));
  }
  if (const auto number = zero ? parse_number<int>(*zero) : std::nullopt) {
    given.constant_zero = *number;
  } else if (zero) {
    given.zeros = reader(*zero, type_of(operand + ".zero"));
  }
  try {
    return from_groups(codes, given, has_k_last(op, factor));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", operand, error.what()));
  }
}

Operands OperandSources::read() {
  Operands operands{
      .op = chosen_op(), .alpha = float(alpha.value_or(1)), .beta = float(beta.value_or(0))};
  const Op op = operands.op;
  if (!std::isfinite(operands.alpha) || !std::isfinite(operands.beta)) {
    throw Error("alpha and beta must be finite f32 numbers");
  }
  if ((alpha || beta) && !op->has_scalars) {
    throw Error(fmt::format("{} takes no --alpha or --beta", name(op)));
  }
  if (!times.empty() && !op->has_times) throw Error(fmt::format("{} takes no --times", name(op)));
  if (!mode.empty() && op->modes.empty()) throw Error(fmt::format("{} takes no --mode", name(op)));
  if (has("c") && !beta) throw Error("--c needs --beta, which scales it");
  if (op->has_times && times.empty()) {
    throw Error(fmt::format("{} needs --times N,C,H,W", name(op)));
  }
  if (op->has_times) operands.times = parse_times(times);
  if (!activation.empty() && op->copies) {
    throw Error(fmt::format("{} takes no --activation", name(op)));
  }
  if (!activation.empty()) operands.activation = parse_activation(activation);
  if (!mode.empty()) operands.mode = index_of(op->modes, mode, "mode");
  for (const auto& [operand, source] : files) {
    if (source.empty()) continue;
    const size_t number = index_of(op->operands, operand, fmt::format("{} operand", name(op)));
    operands.tensors[number] = reader(source, type_of(operand));
  }
  b_is_vector_ = has("b") && operands.tensors[1].shape.size() == 1;
  if (b_is_vector_) {
    for (const size_t i : {size_t{1}, output_operand(op)}) {
      operands.tensors[i] = as_column(operands.tensors[i]);
    }
  }
  for (size_t i = 0; i < needed_inputs(op); ++i) {
    operands.tensors[i] = with_groups(operands.tensors[i], op, i);
  }
  refuse_bits_among_floats(operands);
  return oriented(operands);
}

Shape OperandSources::product_shape(const Operands& operands) const {
  Shape shape = operands.tensors[0].shape;
  if (operands.tensors[1].shape.size() > 2) {
    const bool is_vector = shape.size() == 1;
    shape = output_shape(operands);
    if (is_vector) shape.erase(shape.end() - 2);
    return shape;
  }
  shape.back() = sizes_of(operands)[1];
  if (b_is_vector_) shape.pop_back();
  return shape;
}

Tensor OperandSources::read_output(const Operands& operands, const std::string& source) const {
  const Op op = operands.op;
  std::optional<Type> type = type_of("got");
  if (!type) type = type_of(op->operands.back());
  if (!type && op->copies) type = type_of("input");
  const Tensor output = reader(source, type);
  refuse_bits_among_floats(operands, output);
  return b_is_vector_ ? as_column(output) : output;
}

std::string OperandSources::flags() const {
  std::string text;
  const auto add = [&](const std::string& option, const std::string& value) {
    if (!value.empty()) text += fmt::format(" --{} {}", option, shell_word(value));
  };
  add("op", op_name);
  for (const auto& [operand, source] : files) add(operand, source);
  add("alpha", alpha ? fmt::to_string(*alpha) : "");
  add("beta", beta ? fmt::to_string(*beta) : "");
  add("times", times);
  add("mode", mode);
  add("activation", activation);
  for (const auto& [option, values] :
       {std::pair{"type", &types}, {"scale", &scales}, {"zero", &zeros}, {"group", &groups}}) {
    for (const std::string& value : *values) add(option, value);
  }
  return text;
}

}  // namespace ulpscope
