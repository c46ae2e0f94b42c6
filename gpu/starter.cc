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

constexpr char kUnknownLocal[] = "LOCAL_SIZE";

// Lower case, without underscores.
std::string plain(std::string_view name) {
  std::string result;
  for (const unsigned char letter : name) {
    if (letter != '_') result += char(std::tolower(letter));
  }
  return result;
}

// What each argument is often called. Its own name always counts.
std::map<std::string, std::string> usual_names(Op op) {
  std::map<std::string, std::string> names;
  const auto add = [&](const std::string& argument, std::string_view others) {
    names.emplace(plain(argument), argument);
    for (const std::string_view other : split(others, ' ')) names.emplace(other, argument);
  };
  for (const std::string_view size : op->sizes) add(std::string(size), "");
  for (const std::string_view view : op->operands) {
    const std::string operand(view);
    add(operand, "");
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

// Empty where the parameter's name or type does not tell.
std::vector<std::string> known_arguments(Op op, const std::vector<Parameter>& parameters) {
  const std::map<std::string, std::string> usual = usual_names(op);
  const Names operands = op->operands;
  std::vector<std::string> arguments;
  for (const Parameter& p : parameters) {
    const auto found = usual.find(plain(p.name));
    const bool fits =
        found != usual.end() && is_memory(p) == (std::ranges::count(operands, found->second) != 0);
    arguments.push_back(p.space == AddressSpace::local ? "local: BYTES"
                        : p.type == "sampler_t"        ? "sampler"
                        : fits                         ? found->second
                                                       : "");
  }
  return arguments;
}

// The other operands and sizes are taken in order, and an offset belongs to the operand before it.
std::vector<std::string> guess_arguments(Op op, const std::vector<Parameter>& parameters) {
  std::vector<std::string> arguments = known_arguments(op, parameters);
  const Names operands = op->operands;
  const bool has_bias = std::ranges::count_if(parameters, is_memory) > 3;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!arguments[i].empty()) continue;
    arguments[i] = "FILL_IN";
    if (value_type(parameters[i].type).is_float && !is_memory(parameters[i])) continue;
    if (i > 0 && contains_ignoring_case(parameters[i].name, "offset")) {
      if (std::ranges::count(operands, arguments[i - 1]) != 0) {
        arguments[i] = arguments[i - 1] + "_offset";
      }
      continue;
    }
    for (const std::string_view candidate :
         is_memory(parameters[i]) ? operands : Names(op->sizes).first(plain_sizes(op))) {
      if (std::ranges::count(arguments, candidate) != 0 || (candidate == "bias" && !has_bias)) {
        continue;
      }
      arguments[i] = candidate;
      break;
    }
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
      {"half", "f16"}, {"ushort", "f16"}, {"double", "f64"},
      {"int", "i32"},  {"uint", "i32"},   {"uchar", "u8"}};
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
    if (is_memory(p) && arguments[i] != "FILL_IN") operands += operand_line(arguments[i], p);
    const ValueType type = value_type(p.type);
    const bool needs_prefix =
        type.bytes != 0 && !type.is_float && (type.bytes != 4 || type.lanes != 1);
    lines += fmt::format(
        "  {:<16} # {} {}{}\n",
        fmt::format("\"{}{}\",", needs_prefix ? p.type + ": " : "", arguments[i]), p.type, p.name,
        !known[i].empty()                   ? ""
        : arguments[i].ends_with("_offset") ? " (a guess, in elements; for bytes, multiply)"
                                            : " (a guess)");
  }
  for (const auto& [key, value] : starter.defines) {
    defines += fmt::format("{}{} = {}", defines.empty() ? "" : ", ", key,
                           parse_number<int64_t>(value) ? value : toml_string(value));
  }
  std::vector<std::string> folders;
  std::ranges::transform(starter.includes, std::back_inserter(folders), toml_string);
  const std::string includes =
      folders.empty() ? "" : fmt::format("\ninclude = [{}]", fmt::join(folders, ", "));
  std::vector<std::string> global = guess_global(starter);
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
# Types: f32, f16, f16alt, bf16, i32, u1 to u16. Layouts: row or col.
[operands]
{}
[[launch]]
kernel = "{}"
# alpha, beta, bias, OPERAND_offset and OPERAND_stride are tested if they appear here.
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
            "# accumulate = \"f16\"\n# inputs = \"f16\"\n# rounding = \"truncate\"\n",
      operands, starter.kernel, lines, starter.op->sizes[1], fmt::join(global, "\", \""),
      starter.op->sizes[1], local);
}

}  // namespace ulpscope
