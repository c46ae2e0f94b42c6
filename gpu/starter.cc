#include "ulpscope/gpu/starter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "ulpscope/base/text.h"
#include "ulpscope/base/toml_table.h"
#include "ulpscope/gpu/source.h"

namespace ulpscope {
namespace {

// These are no names, so no macro can give them a value.
constexpr char kUnknown[] = "<fill in>", kUnknownLocal[] = "<local size>";

// Lower case, without underscores.
std::string plain(std::string_view name) {
  std::string result;
  for (const unsigned char letter : name) {
    if (letter != '_') result += char(std::tolower(letter));
  }
  return result;
}

// What each argument is often called, with the surest names first. Its own name always counts.
std::vector<std::pair<std::string, std::string>> usual_names(Op op) {
  std::vector<std::pair<std::string, std::string>> names;
  const auto add = [&](const std::string& argument, std::string_view others) {
    for (const std::string_view other : split(others, ' ')) {
      names.emplace_back(plain(other), argument);
    }
  };
  for (const auto& variable : scope_of(op).slots) add(variable.first, variable.first);
  for (const std::string_view operand : op->operands) add(std::string(operand), operand);
  for (const std::string_view view : op->operands) {
    const std::string operand(view);
    add(operand + "_offset", fmt::format("offset{0} off{0} {0}off", operand));
    add(operand + "_stride", fmt::format("ld{0} {0}ld stride{0}", operand));
  }
  for (const std::string_view aliases : op->aliases) {
    add(std::string(split(aliases, ' ')[0]), aliases);
  }
  return names;
}

bool is_memory(const Parameter& p) {
  return p.type.starts_with("image") || p.space == AddressSpace::global ||
         p.space == AddressSpace::constant;
}

// Empty where the parameter's name or type does not tell. No argument goes to two parameters.
std::vector<std::string> known_arguments(Op op, const std::vector<Parameter>& parameters) {
  std::vector<std::string> arguments;
  arguments.reserve(parameters.size());
  for (const Parameter& p : parameters) {
    arguments.emplace_back(p.space == AddressSpace::local ? "local: <bytes>"
                           : p.type == "sampler_t"        ? "sampler"
                                                          : "");
  }
  for (const auto& [usual, argument] : usual_names(op)) {
    const bool is_operand = std::ranges::count(op->operands, argument) != 0;
    for (size_t i = 0; i < parameters.size() && std::ranges::count(arguments, argument) == 0; ++i) {
      if (arguments[i].empty() && plain(parameters[i].name) == usual &&
          is_memory(parameters[i]) == is_operand) {
        arguments[i] = argument;
      }
    }
  }
  return arguments;
}

// The other buffers are the other operands in order, if there are just as many. An offset belongs
// to the operand before it. The order of numbers tells nothing, so no size is guessed.
std::vector<std::string> guess_arguments(Op op, const std::vector<Parameter>& parameters) {
  std::vector<std::string> arguments = known_arguments(op, parameters);
  const auto is_taken = [&](std::string_view argument) {
    return std::ranges::count(arguments, argument) != 0;
  };
  std::vector<size_t> buffers;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (arguments[i].empty() && is_memory(parameters[i])) buffers.push_back(i);
  }
  std::vector<std::string_view> operands;
  std::ranges::remove_copy_if(op->operands, std::back_inserter(operands), is_taken);
  // An operation with a C has a bias only if a name says so.
  if (op->bias && (op->has_scalars || operands.size() > buffers.size())) {
    std::erase(operands, op->operands[*op->bias]);
  }
  for (size_t i = 0; i < buffers.size() && buffers.size() == operands.size(); ++i) {
    arguments[buffers[i]] = operands[i];
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!arguments[i].empty()) continue;
    const bool is_offset = i > 0 && contains_ignoring_case(parameters[i].name, "offset") &&
                           std::ranges::count(op->operands, arguments[i - 1]) != 0 &&
                           !is_taken(arguments[i - 1] + "_offset");
    arguments[i] = is_offset ? arguments[i - 1] + "_offset" : kUnknown;
  }
  return arguments;
}

// Whether the variable that takes get_global_id(0), or else get_group_id(0), looks like a row.
bool rows_come_first(const std::string& code) {
  size_t call = code.find("get_global_id(0)");
  if (call == std::string::npos) call = code.find("get_group_id(0)");
  if (call == std::string::npos) return false;
  const std::string_view left = trim(std::string_view(code).substr(0, code.rfind('=', call)));
  const std::string name = plain(left.substr(left.find_last_of(" \t\n,;") + 1));
  return name == "i" || name == "m" || name == "r" || name == "s" ||
         name.find("row") != std::string::npos;
}

std::vector<std::string> guess_global(const Starter& starter) {
  const std::string code = blank_comments(starter.source);
  const auto uses = [&](char axis) {
    return code.find(fmt::format("_id({})", axis)) != std::string::npos;
  };
  const std::vector<std::string> axes(starter.op->axes.back().begin(),
                                      starter.op->axes.back().end());
  if (axes.size() == 4) {
    const std::string &w = axes[3], &h = axes[2], planes = axes[0] + " * " + axes[1];
    const auto is_image = [](const Parameter& p) { return p.type.starts_with("image"); };
    if (std::ranges::any_of(starter.signature.parameters, is_image)) {
      const std::string blocks = "ceildiv(" + axes[1] + ", 4)", rows = axes[0] + " * " + h;
      return uses('2') ? std::vector{blocks, w, rows} : std::vector{blocks + " * " + w, rows};
    }
    if (uses('2')) return {w, h, planes};
    return uses('1') ? std::vector{w, planes + " * " + h}
                     : std::vector{planes + " * " + h + " * " + w};
  }
  const std::string &rows = axes[0], &cols = axes[1];
  if (!uses('1')) return {rows + " * " + cols};
  return rows_come_first(code) ? std::vector{rows, cols} : std::vector{cols, rows};
}

// Nothing if the kernel works in groups of any size. Otherwise at least `axes` sizes.
std::vector<std::string> needed_local(const Starter& starter, size_t axes) {
  std::vector<std::string> sizes;
  if (const auto& required = starter.signature.required_group_size; required[0] != 0) {
    for (const size_t size : required) sizes.push_back(fmt::to_string(size));
    while (sizes.size() > axes && sizes.back() == "1") sizes.pop_back();
  } else if (blank_comments(starter.source).find("get_local_id") != std::string::npos) {
    sizes.assign(axes, kUnknownLocal);
  }
  return sizes;
}

std::string operand_line(const std::string& operand, const Parameter& parameter) {
  static const std::map<std::string_view, std::string_view> kTypes = {
      {"half", "f16"}, {"ushort", "f16"}, {"double", "f64"}, {"int", "i32"},
      {"uint", "i32"}, {"uchar", "u8"},   {"char", "i8"}};
  // ggml's structs are named block_q4_0 and the like.
  for (const BlockLayout& layout : kBlocks) {
    if (contains_ignoring_case(parameter.type, name(layout.type))) {
      return fmt::format("{} = {{ type = \"{}\" }}\n", operand, name(layout.type));
    }
  }
  const auto type = kTypes.find(
      std::string_view(parameter.type).substr(0, parameter.type.find_first_of("12348*")));
  return fmt::format("{} = {{ type = \"{}\", layout = \"row\"{} }}\n", operand,
                     type != kTypes.end() ? type->second : "f32",
                     parameter.type.starts_with("image") ? ", storage = \"image\"" : "");
}

std::string mode_lines(Op op) {
  if (op->modes.empty()) return "";
  return fmt::format("# One of {}.\nmode = \"{}\"\n", fmt::join(op->modes, ", "), op->modes[0]);
}

}  // namespace

std::string starter_file(const Starter& starter) {
  const std::vector<Parameter>& parameters = starter.signature.parameters;
  const std::vector<std::string> arguments = guess_arguments(starter.op, parameters);
  const std::vector<std::string> known = known_arguments(starter.op, parameters);
  std::string operands, lines, defines;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& p = parameters[i];
    if (is_memory(p) && arguments[i] != kUnknown) operands += operand_line(arguments[i], p);
    const ValueType type = value_type(p.type);
    const bool needs_prefix =
        type.bytes != 0 && !type.is_float && (type.bytes != 4 || type.lanes != 1);
    lines += fmt::format(
        "  {:<16} # {} {}{}\n",
        fmt::format("\"{}{}\",", needs_prefix ? p.type + ": " : "", arguments[i]), p.type, p.name,
        !known[i].empty() || arguments[i] == kUnknown ? ""
        : arguments[i].ends_with("_offset") ? " (a guess, in elements; for bytes, multiply)"
                                            : " (a guess)");
  }
  // As for a compiler, a macro's last definition counts.
  for (const auto& [key, value] :
       std::map<std::string, std::string>(starter.defines.rbegin(), starter.defines.rend())) {
    const bool is_number = fmt::to_string(parse_number<int64_t>(value).value_or(0)) == value;
    defines += fmt::format("{}{} = {}", defines.empty() ? "" : ", ",
                           std::ranges::all_of(key, is_name_letter) ? key : toml_string(key),
                           is_number ? value : toml_string(value));
  }
  std::vector<std::string> folders;
  std::ranges::transform(starter.includes, std::back_inserter(folders), toml_string);
  const std::string includes =
      folders.empty() ? "" : fmt::format("\ninclude = [{}]", fmt::join(folders, ", "));
  std::vector<std::string> global = guess_global(starter);
  // A kernel that takes a stack's sizes has a dimension for its matrices.
  for (size_t i = plain_sizes(starter.op); i < starter.op->sizes.size(); ++i) {
    if (std::ranges::count(arguments, starter.op->sizes[i]) == 0) continue;
    global.resize(3, "1");
    global[2] = (global[2] == "1" ? "" : global[2] + " * ") + std::string(starter.op->sizes[i]);
  }
  const std::vector<std::string> group = needed_local(starter, global.size());
  global.resize(std::max(global.size(), group.size()), "1");
  for (size_t i = 0; i < group.size(); ++i) {
    global[i] = fmt::format("roundup({}, {})", global[i], group[i]);
  }
  std::string local =
      group.empty() ? fmt::format("# local = [{}]", fmt::join(std::vector(global.size(), 8), ", "))
                    : fmt::format("local = [\"{}\"]", fmt::join(group, "\", \""));

  if (!group.empty() && group[0] == kUnknownLocal) {
    local += fmt::format("  # The kernel depends on it: replace each {}.", kUnknownLocal);
  }

  return fmt::format(
      R"toml(# Guessed from the kernel's signature. Check the operands, the arguments and the launch size.
op = "{}"
source = {}
{}defines = {{ {} }}
# options = "-cl-mad-enable"

# Conditions on the sizes, if the kernel has any. Suites move their cases to satisfy them.
# requires = ["{} % 4 == 0"]

{}
# Types: f32, f16, f16alt, bf16, e4m3, e5m2, i4, i8, i32, u1 to u16, or blocks such as q4_0.
# Integer codes take a scale, as in {{ type = "u4", group = 32, scale = "f16" }}. Layouts: row or col.
[operands]
{}
[[launch]]
kernel = "{}"
# alpha, beta, bias, batches, offsets and strides are tested if they appear here.
args = [
{}]
# One work-item an output. If each does more, divide: "ceildiv({}, 4)".
global = ["{}"]
# With a local size, round the global size up to it: "roundup({}, 8)".
{}
)toml",
      name(starter.op), toml_string(starter.source_path) + includes, defines.empty() ? "# " : "",
      defines.empty() ? "TILE = 16" : defines,
      starter.op->sizes[std::min<size_t>(2, starter.op->sizes.size() - 1)],
      starter.op->copies
          ? mode_lines(starter.op)
          : "# The claim under test, if it is not f32 sums of the inputs as they are stored.\n"
            "# accumulate = \"f16\"\n# inputs = \"f16\"\n# rounding = \"truncate\"\n"
            "# What it does to each sum last, if anything.\n# activation = \"relu\"\n",
      operands, starter.kernel, lines, starter.op->sizes[1], fmt::join(global, "\", \""),
      starter.op->sizes[1], local);
}

}  // namespace ulpscope
