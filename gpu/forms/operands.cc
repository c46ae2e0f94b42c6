#include "ulpscope/gpu/forms/operands.h"

#include <algorithm>
#include <map>

namespace ulpscope::forms {
namespace {

Text output_type(const Form& form) {
  if (!is_product(form)) return Text(form.word("type"));
  return is_integer(form) ? "i32" : form.is("c", "f16") ? "f16" : "f32";
}

Text pointer_type(const Operand& of) {
  const bool is_const = of.name != "c" && of.memory == "global";
  return fmt::format("{} {}{}*", of.memory, is_const ? "const " : "", stored_type(of));
}

Text as_real(const Draft& draft, const Text& type, const Text& value) {
  return type == draft.real ? value : cast(draft.real, value);
}

Text decode(const Draft& draft, const Operand& of, const Text& pointer, const Text& at) {
  const Text element = fmt::format("{}[{}]", pointer, at);
  if (of.type == "u4") {
    return cast(draft.real, fmt::format("{0}[{1} / 2] >> {1} % 2 * 4 & 15", pointer, term(at)));
  }
  if (of.type == "bf16") return as_real(draft, "float", "as_float((uint)" + element + " << 16)");
  if (of.type == "f16" && !draft.extensions.contains("cl_khr_fp16")) {
    return as_real(draft, "float", fmt::format("vload_half({}, {})", at, pointer));
  }
  return as_real(draft, stored_type(of), element);
}

Text load_inside(Draft& draft, const Operand& from, const Text& row, const Text& col) {
  if (!from.is_image()) return decode(draft, from, from.name, position(draft, from, row, col));
  const Text along = term(from.rows_are_adjacent ? row : col);
  return load_texel(draft, from, along + " / 4", from.rows_are_adjacent ? col : row,
                    along + " % 4");
}

bool has_loader(const Form& form, const Operand& of) {
  return form.has("loads") && !of.is_image() && (of.name == "a" || of.name == "b");
}

// Defines load_NAME, which checks its own bounds, and returns the start of a call's arguments.
Text define_loader(Draft& draft, const Operand& of) {
  const Text& index = draft.index;
  Text parameters =
      fmt::format("{0} data, {1} stride, {1} rows, {1} cols", pointer_type(of), index);
  Text arguments = joined({of.name, of.stride, of.rows, of.cols}), member;
  if (!draft.form.is("loads", "function")) {
    const bool by_pointer = draft.form.is("loads", "pointer");
    draft.define(fmt::format("typedef struct {{ {} data; {} stride, rows, cols; }} Matrix_{};",
                             pointer_type(of), index, of.name));
    parameters = fmt::format("const Matrix_{}{} x", of.name, by_pointer ? "*" : "");
    arguments = fmt::format("{}{}_matrix", by_pointer ? "&" : "", of.name);
    member = by_pointer ? "x->" : "x.";
  }
  Operand inner = of;
  inner.stride = member + "stride";
  draft.helper(
      fmt::format("{0} load_{1}({2}, {3} r, {3} s)", draft.real, of.name, parameters, index),
      {fmt::format("if (r >= {0}rows || s >= {0}cols) return 0;", member),
       "return " + decode(draft, of, member + "data", position(draft, inner, "r", "s")) + ';'});
  return arguments;
}

}  // namespace

Operand operand(const Form& form, const Text& name) {
  const Text role = form.is("op", "gemm") ? name
                    : name == "a"         ? "input"
                    : name == "b"         ? "weights"
                                          : "output";
  if (name == "bias") return {name, name, output_type(form), "global", false, "1", "n", false, "n"};
  Operand of{name, role, name == "c" ? output_type(form) : Text(form.word("type"))};
  if (name != "c" || form.is("c", "image")) of.memory = form.word(name);
  of.by_columns = form.has(name + "_layout");
  of.rows = name == "b" ? "k" : "m";
  of.cols = name == "a" ? "k" : "n";
  if (!is_product(form)) {
    const Text shape = name == "a" ? "shape" : "grown";
    of.rows = fmt::format("{0}.x * {0}.y * {0}.z", shape);
    of.cols = shape + ".w";
  }
  of.rows_are_adjacent = of.by_columns != (of.role == "weights");
  of.stride = form.has("strides") ? name + "_stride" : of.rows_are_adjacent ? of.rows : of.cols;
  return of;
}

std::vector<Operand> operands(const Form& form) {
  std::vector<Operand> all{operand(form, "a")};
  if (is_product(form)) all.push_back(operand(form, "b"));
  if (form.is("op", "fully_connected") && form.has("epilogue")) {
    all.push_back(operand(form, "bias"));
  }
  all.push_back(operand(form, "c"));
  return all;
}

void declare_operands(Draft& draft) {
  const Form& form = draft.form;
  for (const Operand& of : operands(form)) {
    const Text image = of.name == "c" ? "write_only image2d_t" : "read_only image2d_t";
    const Text pointer = pointer_type(of) + (form.has("restrict") ? " restrict" : "");
    draft.parameters.push_back({of.is_image() ? image : pointer, of.name, of.role});
    if (form.has("strides") && of.name != "bias") {
      for (const char* part : {"_offset", "_stride"}) {
        draft.parameters.push_back({"int", of.name + part, of.role + part});
      }
      draft.code.line("{0} += {0}_offset;", of.name);
    }
    if (has_loader(form, of) && !form.is("loads", "function")) {
      define_loader(draft, of);
      draft.code.let("Matrix_" + of.name, of.name + "_matrix",
                     '{' + joined({of.name, of.stride, of.rows, of.cols}) + '}');
    }
  }
}

Text position(const Draft& draft, const Operand& of, const Text& row, const Text& col) {
  const Text &line = of.rows_are_adjacent ? col : row, &along = of.rows_are_adjacent ? row : col;
  if (line == "0") return along;
  if (!draft.form.has("address")) return plus(term(line) + " * " + of.stride, along);
  const Text type = draft.index == "uint" ? "uint" : "int";
  return "mad24(" + joined({cast(type, line), cast(type, of.stride), cast(type, along)}) + ')';
}

Text load(Draft& draft, const Operand& from, const Coordinate& row, const Coordinate& col) {
  const Form& form = draft.form;
  if (has_loader(form, from)) {
    return fmt::format("load_{}({}, {}, {})", from.name, define_loader(draft, from), row.at,
                       col.at);
  }
  Text inside;
  const auto guarded = [&](const Coordinate& c) {
    if (c.limit.empty()) return c.at;
    const bool clamps = form.is("guard", "select") || (form.is("guard", "clamp") && c.limit != "k");
    if (!clamps || form.is("guard", "select")) inside = both(inside, c.is_inside());
    if (!clamps) return c.at;
    return fmt::format("min({}, {})", cast(draft.index, c.at), cast(draft.index, c.limit + " - 1"));
  };
  const Text guarded_row = guarded(row), guarded_col = guarded(col);
  Text value = load_inside(draft, from, guarded_row, guarded_col);
  if (inside.empty()) return value;
  if (!form.is("guard", "select")) return fmt::format("({} ? {} : 0)", inside, value);
  return fmt::format("select(({})0, {}, {})", draft.real, value,
                     cast(mask_type(draft.real), inside));
}

Lanes load_lanes(Draft& draft, const Operand& from, const Coordinate& row, const Coordinate& col,
                 bool down) {
  Lanes lanes{[=, &draft](const Text& l) {
    return down ? load(draft, from, row + l, col) : load(draft, from, row, col + l);
  }};
  if (from.is_image() || from.rows_are_adjacent != down || from.type == "bf16" ||
      from.type == "u4") {
    return lanes;
  }
  const int width = draft.form.number("width");
  const bool widens = from.type == "f16" && !draft.extensions.contains("cl_khr_fp16");
  lanes.whole = fmt::format("vload{}{}(0, {} + {})", widens ? "_half" : "", width, from.name,
                            term(position(draft, from, row.at, col.at)));
  if ((widens ? "float" : stored_type(from)) != draft.real) {
    lanes.whole = fmt::format("convert_{}{}({})", draft.real, width, lanes.whole);
  }
  const Text last = str(width - 1);
  lanes.is_whole =
      both((down ? row + last : row).is_inside(), (down ? col : col + last).is_inside());
  return lanes;
}

Text load_texel(Draft& draft, const Operand& from, const Text& x, const Text& y, const Text& lane) {
  const bool is_float = from.type == "f32" || from.type == "f16";
  const Text type = is_float ? "float" : from.type == "i32" ? "int" : "uint";
  const Form& form = draft.form;
  if (form.is("sampler", "constant")) {
    draft.define(
        "constant sampler_t nearest =\n"
        "    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;");
  }
  const bool is_passed = form.is("sampler", "argument");
  if (is_passed && std::ranges::count(draft.parameters, "nearest", &KernelParameter::name) == 0) {
    draft.parameters.push_back({"sampler_t", "nearest", "sampler"});
  }
  draft.helper(fmt::format("{} texel_lane(read_only image2d_t image, int x, int y, int lane{})",
                           type, is_passed ? ", sampler_t nearest" : ""),
               {fmt::format("const {}4 v = read_image{}(image, {}(int2)(x, y));", type,
                            type == "uint" ? "ui" : type.substr(0, 1),
                            form.is("sampler", "none") ? "" : "nearest, "),
                "return lane == 0 ? v.x : lane == 1 ? v.y : lane == 2 ? v.z : v.w;"});
  const Text value =
      "texel_lane(" + joined({from.name, x, y, lane}) + (is_passed ? ", nearest)" : ")");
  return from.type == "bf16" ? as_real(draft, "float", "as_float(" + value + " << 16)")
                             : as_real(draft, type, value);
}

void store(Draft& draft, const Text& row, const Text& col, const Text& value) {
  const Operand c = operand(draft.form, "c");
  const Text at = position(draft, c, row, col);
  if (c.type == "f16" && !draft.extensions.contains("cl_khr_fp16")) {
    draft.code.line("vstore_half({}, {}, c);", value, at);
  } else {
    draft.code.line("c[{}] = {};", at, value);
  }
}

Text stored_type(const Operand& of) {
  static const std::map<Text, Text> kTypes = {
      {"f32", "float"},  {"f16", "half"}, {"bf16", "ushort"}, {"i32", "uint"},
      {"u16", "ushort"}, {"u8", "uchar"}, {"u4", "uchar"}};
  return kTypes.at(of.type);
}

}  // namespace ulpscope::forms
