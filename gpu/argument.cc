#include "ulpscope/gpu/argument.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_half.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include <cmath>
#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

constexpr std::string_view kImage1d = "image1d_buffer_t";

// Splits at the commas that are outside parentheses.
std::vector<std::string> split_lanes(std::string_view text) {
  std::vector<std::string> lanes(1);
  int depth = 0;
  for (const char letter : text) {
    depth += int{letter == '('} - int{letter == ')'};
    if (letter == ',' && depth == 0) {
      lanes.emplace_back();
    } else {
      lanes.back() += letter;
    }
  }
  return lanes;
}

// What the parameter takes, if that is not what the argument is.
std::string mismatch(const ArgumentSpec& argument, Storage storage, bool whole_scalars,
                     const Parameter& parameter) {
  const ArgumentKind kind = argument.kind;
  const auto unless = [](bool fits, std::string wanted) { return fits ? "" : std::move(wanted); };
  const bool is_image = storage == Storage::image;
  if (parameter.type == kImage1d) {
    return unless(storage == Storage::image1d,
                  "an operand or a scratch buffer with storage = \"image1d\"");
  }
  if (parameter.type.starts_with("image")) {
    return unless(is_image && parameter.type == "image2d_t",
                  "an operand with storage = \"image\", which is 2-D");
  }
  if (parameter.type == "sampler_t") return unless(kind == ArgumentKind::sampler, "\"sampler\"");
  if (parameter.space == AddressSpace::local) {
    return unless(kind == ArgumentKind::local, "\"local: BYTES\"");
  }
  if (parameter.space != AddressSpace::value) {
    // A typedef may stand for an image.
    const bool maybe_image = !parameter.type.ends_with('*');
    return unless(
        kind == ArgumentKind::null || (kind == ArgumentKind::memory && (!is_image || maybe_image)),
        "an operand in a buffer, or a scratch buffer");
  }
  const ValueType wanted = value_type(parameter.type);
  // A struct, or a sampler's typedef. The driver checks its size.
  if (wanted.bytes == 0 && kind >= ArgumentKind::sampler && kind != ArgumentKind::local) return "";
  if (kind < ArgumentKind::value) return "a number";
  if (kind != ArgumentKind::value) {
    return unless(wanted.lanes == 1 && (wanted.is_float || (whole_scalars && wanted.bytes >= 4)),
                  "an integer expression; alpha and beta are floats");
  }
  return unless(
      wanted.bytes == argument.type.bytes && wanted.lanes == argument.type.lanes &&
          wanted.is_float == argument.type.is_float,
      fmt::format("{}\"{}: ...\"", wanted.is_float ? "alpha, beta or " : "", parameter.type));
}

void append(std::vector<uint8_t>& bytes, ValueType type, int64_t whole, double real) {
  uint64_t bits = whole;
  if (type.is_float) {
    bits = type.bytes == 2   ? cl_half_from_double(real, CL_HALF_RTE)
           : type.bytes == 4 ? std::bit_cast<uint32_t>(float(real))
                             : std::bit_cast<uint64_t>(real);
  }
  for (size_t i = 0; i < type.bytes; ++i) bytes.push_back(bits >> (8 * i));
}

}  // namespace

ValueType value_type(std::string_view name) {
  static constexpr std::pair<std::string_view, ValueType> kScalars[] = {
      {"char", {1}},           {"short", {2}},         {"int", {4}},
      {"long", {8}},           {"half", {2, 1, true}}, {"float", {4, 1, true}},
      {"double", {8, 1, true}}};
  const bool is_unsigned = name.starts_with('u');
  if (is_unsigned) name.remove_prefix(name.starts_with("unsigned ") ? 9 : 1);
  for (const auto& [scalar, type] : kScalars) {
    if (!name.starts_with(scalar) || (is_unsigned && type.is_float)) continue;
    const std::string_view suffix = name.substr(scalar.size());
    const size_t lanes = suffix.empty() ? 1 : parse_number<size_t>(suffix).value_or(0);
    if (lanes == 3 || (std::has_single_bit(lanes) && lanes <= 16)) {
      return {type.bytes, lanes, type.is_float, !is_unsigned};
    }
  }
  return {};
}

ArgumentSpec parse_argument(std::string_view text, std::span<const std::string> memories,
                            const Scope& scope, const std::string& where) {
  text = trim(text);
  ArgumentSpec argument{std::string(text), where};
  if (const auto found = std::ranges::find(memories, text);
      found != memories.end() && !text.empty()) {
    argument.kind = ArgumentKind::memory;
    argument.memory = found - memories.begin();
    return argument;
  }
  for (const auto& [word, kind] : {std::pair{"alpha", ArgumentKind::alpha},
                                   {"beta", ArgumentKind::beta},
                                   {"null", ArgumentKind::null},
                                   {"sampler", ArgumentKind::sampler}}) {
    if (text != word) continue;
    argument.kind = kind;
    return argument;
  }
  std::string_view prefix = "int";
  if (const size_t colon = text.find(':'); colon < text.find('?')) {
    prefix = trim(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  if (prefix == "local") argument.kind = ArgumentKind::local;
  argument.type = value_type(prefix == "local" ? "ulong" : prefix);
  if (argument.type.bytes == 0) {
    throw Error(
        fmt::format("{}: unknown argument type '{}'; use local, or an OpenCL C type such "
                    "as uint, ulong or int2",
                    where, prefix));
  }
  if (argument.type.is_float && argument.type.lanes == 1) {
    argument.real = parse_number<double>(trim(text));
  }
  if (argument.real) return argument;
  for (const std::string& lane : split_lanes(text)) {
    argument.values.emplace_back(std::string(trim(lane)), scope, where);
  }
  if (argument.values.size() != argument.type.lanes) {
    throw Error(fmt::format("{}: \"{}\" has {} values, but {} takes {}", where, argument.text,
                            argument.values.size(), prefix, argument.type.lanes));
  }
  return argument;
}

void require_fit(const ArgumentSpec& argument, Storage storage, bool whole_scalars,
                 const Parameter& parameter) {
  if (parameter.type.empty()) return;
  if (const std::string wanted = mismatch(argument, storage, whole_scalars, parameter);
      !wanted.empty()) {
    throw Error(fmt::format("{}: argument \"{}\" does not fit parameter '{} {}', which takes {}",
                            argument.where, argument.text, parameter.type, parameter.name, wanted));
  }
}

float as_passed(float scalar, const Parameter& parameter) {
  const float half = cl_half_to_float(cl_half_from_float(scalar, CL_HALF_RTE));
  if (parameter.type != "half") return scalar;
  if (std::isinf(half)) {
    throw CannotPass(fmt::format("the kernel's 'half {}' cannot hold {}", parameter.name, scalar));
  }
  return half;
}

Argument evaluate(const ArgumentSpec& argument, const Parameter& parameter,
                  const Variables& variables, float alpha, float beta) {
  if (argument.kind < ArgumentKind::local) {
    return {argument.kind, argument.memory, {}, parameter.type == kImage1d};
  }
  Argument result;
  if (argument.kind > ArgumentKind::value) {
    const float value = argument.kind == ArgumentKind::alpha ? alpha : beta;
    const ValueType declared = value_type(parameter.type);
    const ValueType type = declared.bytes != 0 ? declared : value_type("float");
    append(result.bytes, type, int64_t(std::clamp(value, -0x1p32F, 0x1p32F)), value);
    return result;
  }
  const ValueType type = argument.type;
  if (argument.real) append(result.bytes, type, 0, *argument.real);
  for (const Expression& expression : argument.values) {
    const int64_t value = expression.evaluate(variables);
    const int64_t excess = value >> std::min<size_t>(8 * type.bytes - int{type.is_signed}, 63);
    if (!type.is_float && excess != 0 && !(type.is_signed && excess == -1)) {
      if (value > 0 && expression.slots().any()) {
        throw CannotPass(
            fmt::format("the kernel's argument \"{}\" cannot hold {}", argument.text, value));
      }
      expression.fail(fmt::format("overflow: {} does not fit the argument's type", value));
    }
    if (argument.kind == ArgumentKind::local) return {argument.kind, size_t(value)};
    append(result.bytes, type, value, double(value));
  }
  result.bytes.resize(type.bytes * std::bit_ceil(type.lanes));
  return result;
}

}  // namespace ulpscope
