#include "ulpscope/gpu/forms/sums.h"

#include <bit>

#include "ulpscope/gpu/forms/control.h"
#include "ulpscope/gpu/forms/grid.h"

namespace ulpscope::forms {
namespace {

constexpr const char* kAxes[] = {"partials", "rows", "cols"};

int sum_count(const Form& form) {
  return form.number("partials") * form.number("rows") * form.number("cols");
}

Text sum_type(const Draft& draft) { return vector_of(draft.real, draft.form.number("width")); }

bool is_nested(const Form& form) { return form.is("sums", "array") || form.is("sums", "volatile"); }

// What stands before the type in a pointer to a sum.
Text qualifiers(const Form& form) {
  if (form.is("sums", "local")) return local_qualifiers(form);
  return form.is("sums", "global") ? "global " : form.is("sums", "volatile") ? "volatile " : "";
}

// Each item has its own stretch of a scratch buffer.
void declare_in_scratch(Draft& draft) {
  const Text type = "global " + sum_type(draft) + '*';
  const int count = sum_count(draft.form);
  Text words = str(count * size_of(draft.real, draft.form.number("width")) / 2);
  for (const Text& size : launch_sizes(draft.form).global) words += " * " + term(size);
  draft.scratch = fmt::format(R"(all_sums = {{ type = "f16", count = "{}" }})", words);
  draft.parameters.push_back({type, "all_sums", "all_sums"});
  const Text item =
      "(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + "
      "get_global_id(0)";
  draft.code.line("{} sum = all_sums + {};", type, term(times(item, count)));
}

void accumulate(Draft& draft, const Text& sum, const Text& x, const Text& y) {
  const Form& form = draft.form;
  const Text type = sum_type(draft);
  Code& code = draft.code;
  if (form.is("multiply", "function")) {
    draft.helper(fmt::format("{0} add_term({0} sum, {0} x, {0} y)", type), {"return sum + x * y;"});
    code.line("{0} = add_term({0}, {1}, {2});", sum, x, y);
  } else if (form.is("multiply", "pointer")) {
    draft.helper(fmt::format("void add_term({1}{0}* sum, {0} x, {0} y)", type, qualifiers(form)),
                 {"*sum += x * y;"});
    code.line("add_term(&{}, {}, {});", sum, x, y);
  } else if (form.is("multiply", "struct")) {
    draft.define(fmt::format("typedef struct {{ {} x, y, sum; }} Term;", type));
    draft.helper("Term add_term(Term term)", {"term.sum += term.x * term.y;", "return term;"});
    code.block("", [&] {
      code.line("const Term term = {{{}, {}, {}}};", x, y, sum);
      code.line("{} = add_term(term).sum;", sum);
    });
  } else if (form.has("multiply")) {
    code.line("{0} = {1}({2}, {3}, {0});", sum, form.word("multiply"), x, y);
  } else {
    code.line("{} += {} * {};", sum, x, y);
  }
}

}  // namespace

void declare_sums(Draft& draft) {
  const Form& form = draft.form;
  Code& code = draft.code;
  const Text type = sum_type(draft);
  const int count = sum_count(form);
  const bool is_private = !form.is("sums", "local") && !form.is("sums", "global");
  const bool is_one = count == 1 && is_nested(form);
  const Text start = is_one ? " = 0" : is_private && form.has("clear") ? " = {0}" : "";
  if (is_nested(form)) {
    Text extents;
    for (const char* axis : kAxes) {
      if (form.has(axis)) extents += fmt::format("[{}]", form.word(axis));
    }
    code.line("{}{} sum{}{};", qualifiers(form), type, extents, start);
  } else if (form.is("sums", "flat")) {
    code.line("{} sum[{}]{};", type, count, start);
  } else if (form.is("sums", "struct")) {
    code.line("struct {{ char tag; {} at[{}]; }} sum{};", type, count, start);
  } else if (form.is("sums", "pointer")) {
    code.line("{} all_sums[{}]{};", type, count, start);
    code.line("{}* sum = all_sums;", type);
  } else if (form.is("sums", "local")) {
    const Grid grid(form);
    draft.add_local({draft.real, form.number("width"), "all_sums", grid.items() * count});
    code.line("{}{}* sum = {};", qualifiers(form), type,
              plus("all_sums", term(times(grid.item(), count))));
  } else {
    declare_in_scratch(draft);
  }
  if (!start.empty()) return;
  repeat(draft, "p", form.number("partials"), [&](const Text& p) {
    for_each_sum(
        draft, [&](const Text& i, const Text& j) { code.line("{} = 0;", sum_at(form, p, i, j)); });
  });
}

Text sum_at(const Form& form, const Text& p, const Text& i, const Text& j) {
  const Text indexes[] = {p, i, j};
  Text nested, flat = "0";
  for (size_t axis = 0; axis < std::size(kAxes); ++axis) {
    if (!form.has(kAxes[axis])) continue;
    nested += '[' + indexes[axis] + ']';
    flat = plus(times(flat, form.number(kAxes[axis])), term(indexes[axis]));
  }
  if (is_nested(form)) return "sum" + nested;
  return fmt::format("sum{}[{}]", form.is("sums", "struct") ? ".at" : "", flat);
}

void add_term(Draft& draft, const Text& t, const Text& i, const Text& j, const Text& x,
              const Text& y) {
  const Form& form = draft.form;
  const int partials = form.number("partials");
  const auto add_to = [&](const Text& p) { accumulate(draft, sum_at(form, p, i, j), x, y); };
  const Text turn = form.is("pick", "mask") && std::has_single_bit(unsigned(partials))
                        ? fmt::format("{} & {}", term(t), partials - 1)
                        : fmt::format("{} % {}", term(t), partials);
  if (partials == 1 || !form.is("pick", "switch")) return add_to(turn);
  draft.code.block("switch (" + turn + ')', [&] {
    for (int p = 0; p < partials; ++p) {
      draft.code.line("{}:", p + 1 < partials ? "case " + str(p) : "default");
      add_to(str(p));
      draft.code.line("break;");
    }
  });
}

void for_each_sum(Draft& draft, const std::function<void(const Text& i, const Text& j)>& body) {
  repeat(draft, "i", draft.form.number("rows"), [&](const Text& i) {
    repeat(draft, "j", draft.form.number("cols"), [&](const Text& j) { body(i, j); });
  });
}

}  // namespace ulpscope::forms
