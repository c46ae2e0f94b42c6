#include "ulpscope/gpu/forms/vectors.h"

#include <utility>

#include "ulpscope/gpu/forms/control.h"

namespace ulpscope::forms {
namespace {

Text component(const Text& name, int lane) { return fmt::format("{}.s{:x}", name, lane); }

// Declares a private array for a vector's lanes, which may be one member of a union, and names it.
Text declare_lanes(Draft& draft, const Text& name) {
  const int width = draft.form.number("width");
  if (!draft.form.is("lanes", "union")) {
    draft.code.line("{} {}_lanes[{}];", draft.real, name, width);
    return name + "_lanes";
  }
  draft.code.line("union {{ {0}{1} all; {0} at[{1}]; }} {2}_lanes;", draft.real, width, name);
  return name + "_lanes.at";
}

}  // namespace

void gather(Draft& draft, const Text& name, const Lanes& lanes) {
  const Form& form = draft.form;
  Code& code = draft.code;
  const int width = form.number("width");
  const Text type = vector_of(draft.real, width);
  if (width == 1) return code.let(type, name, lanes.value("0"));
  if (form.is("lanes", "named")) {
    code.line("{} {};", type, name);
    for (int l = 0; l < width; ++l) code.line("{} = {};", component(name, l), lanes.value(str(l)));
  } else if (form.is("lanes", "array") || form.is("lanes", "union")) {
    const Text array = declare_lanes(draft, name);
    repeat(draft, "l", width,
           [&](const Text& l) { code.line("{}[{}] = {};", array, l, lanes.value(l)); });
    code.let(type, name,
             form.is("lanes", "union") ? name + "_lanes.all"
                                       : fmt::format("vload{}(0, {})", width, array));
  } else {
    std::vector<Text> values(width);
    for (int l = 0; l < width; ++l) values[l] = lanes.value(str(l));
    Text value = fmt::format("({})({})", type, joined(values));
    if (form.is("lanes", "vload") && !lanes.whole.empty()) {
      value = lanes.is_whole.empty()
                  ? lanes.whole
                  : fmt::format("{} ? {} : {}", lanes.is_whole, lanes.whole, value);
    }
    code.let(type, name, value);
  }
}

void for_each_lane(Draft& draft, const Text& name,
                   const std::function<void(const Text& lane, const Text& value)>& body) {
  const Form& form = draft.form;
  const int width = form.number("width");
  if (width == 1) return body("0", name);
  if (form.is("lanes", "array") || form.is("lanes", "union")) {
    const Text array = declare_lanes(draft, name);
    if (form.is("lanes", "union")) {
      draft.code.line("{0}_lanes.all = {0};", name);
    } else {
      draft.code.line("vstore{}({}, 0, {});", width, name, array);
    }
    repeat(draft, "l", width, [&](const Text& l) { body(l, fmt::format("{}[{}]", array, l)); });
  } else if (form.is("lanes", "shuffle")) {
    repeat(draft, "l", width, [&](const Text& l) {
      body(l, fmt::format("shuffle({0}, ({1}2)(({1}){2})).s0", name, mask_type(draft.real), l));
    });
  } else {
    for (int l = 0; l < width; ++l) body(str(l), component(name, l));
  }
}

void sum_lanes(Draft& draft, const Text& name, const Text& total) {
  const int width = draft.form.number("width");
  Code& code = draft.code;
  if (draft.form.is("fold", "dot")) {
    code.line("{0} {1} = dot({2}, ({0}{3})(1));", draft.real, total, name, width);
  } else if (draft.form.is("fold", "halves")) {
    Text half = name;
    for (int lanes = width / 2; lanes >= 1; lanes /= 2) {
      const Text whole = std::exchange(half, name + str(lanes));
      code.let(vector_of(draft.real, lanes), half, fmt::format("{0}.lo + {0}.hi", whole));
    }
    code.line("{} {} = {};", draft.real, total, half);
  } else {
    code.line("{} {} = 0;", draft.real, total);
    for_each_lane(draft, name,
                  [&](const Text&, const Text& value) { code.line("{} += {};", total, value); });
  }
}

}  // namespace ulpscope::forms
