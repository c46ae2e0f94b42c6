// gemm and fully_connected.
#include "ulpscope/gpu/forms/combine.h"
#include "ulpscope/gpu/forms/control.h"
#include "ulpscope/gpu/forms/operations.h"
#include "ulpscope/gpu/forms/sums.h"
#include "ulpscope/gpu/forms/tiles.h"

namespace ulpscope::forms {
namespace {

// What the kernel file calls m, n and k.
std::vector<Text> size_words(const Form& form) {
  if (form.is("op", "gemm")) return {"m", "n", "k"};
  return {"batch", "outputs", "inputs"};
}

bool has_scalars(const Form& form) { return form.is("op", "gemm") && form.has("epilogue"); }

void declare_sizes(Draft& draft) {
  const std::vector<Text> words = size_words(draft.form);
  const Text type = draft.index == "size_t" ? "ulong" : draft.index;
  if (draft.form.has("sizes")) {
    draft.parameters.push_back({type + '4', "sizes", type + "4: " + joined(words) + ", 0"});
  }
  for (size_t i = 0; i < words.size(); ++i) {
    const Text name(1, "mnk"[i]);
    if (draft.form.has("sizes")) {
      draft.code.let(draft.index, name, fmt::format("sizes.s{}", i));
    } else {
      draft.parameters.push_back({type, name, type + ": " + words[i]});
    }
  }
  if (!has_scalars(draft.form)) return;
  for (const char* scalar : {"alpha", "beta"}) {
    draft.parameters.push_back({is_integer(draft.form) ? "int" : "float", scalar, scalar});
  }
}

// The elements of a factor from term `t` on, in the item's i-th row or vector of columns.
Lanes factor_lanes(Draft& draft, const Text& factor, const Stretch& stretch, const Text& i,
                   const Text& t) {
  const Form& form = draft.form;
  const Grid grid(form);
  const bool is_a = factor == "a", along_k = form.has("along");
  const Axis& axis = is_a ? grid.y : grid.x;
  if (!is_staged(form, factor)) {
    const bool may_pass = k_lanes(form) > 1 || (form.has("stage") && form.has("depth"));
    const Coordinate at{plus(stretch.base, t), may_pass ? "k" : ""};
    return is_a ? load_lanes(draft, operand(form, factor), axis.at(i), at, false)
                : load_lanes(draft, operand(form, factor), at, axis.at(i), along_k);
  }
  const auto place = [=, &form, line = axis.offset(axis.id, i)](const Text& l) {
    return tile_position(form, factor, stretch.buffer, along_k ? line : plus(line, l),
                         along_k ? plus(t, l) : t);
  };
  Lanes lanes{[=](const Text& l) { return fmt::format("{}_tile[{}]", factor, place(l)); }};
  if (is_a == along_k && !form.is("local", "volatile")) {
    lanes.whole =
        fmt::format("vload{}(0, {}_tile + {})", form.word("width"), factor, term(place("0")));
  }
  return lanes;
}

// Adds term `t`, or a vector of terms, to each of the item's sums.
void add_terms(Draft& draft, const Stretch& stretch, const Text& t) {
  const Form& form = draft.form;
  const Text type = vector_of(draft.real, form.number("width"));
  const auto declare_x = [&](const Text& i) {
    const Lanes lanes = factor_lanes(draft, "a", stretch, i, t);
    if (form.has("along")) return gather(draft, "x", lanes);
    draft.code.let(type, "x", lanes.value("0"));
  };
  const int rows = form.number("rows");
  further_barrier(draft, "term");
  if (form.has("preload")) {
    draft.code.line("{} xs[{}];", type, rows);
    repeat(draft, "i", rows, [&](const Text& i) {
      declare_x(i);
      draft.code.line("xs[{}] = x;", i);
    });
  }
  repeat(draft, "j", form.number("cols"), [&](const Text& j) {
    gather(draft, "y", factor_lanes(draft, "b", stretch, j, t));
    repeat(draft, "i", rows, [&](const Text& i) {
      if (!form.has("preload")) declare_x(i);
      add_term(draft, t, i, j, form.has("preload") ? "xs[" + i + ']' : "x", "y");
    });
  });
}

// The items along k take its vectors of terms in turn.
void add_stretch(Draft& draft, const Stretch& stretch) {
  const Form& form = draft.form;
  const Grid grid(form);
  const int step = grid.z.items * k_lanes(form), steps = form.number("steps");
  const Text first = times(grid.z.id, k_lanes(form));
  Text rest = "0";
  if (steps > 1) {
    rest = times(fmt::format("{} / {}", stretch.count, step * steps), step * steps);
    loop(draft, Loop::terms, "t", {rest, first, str(step * steps)}, [&](const Text& t) {
      repeat(draft, "u", steps,
             [&](const Text& u) { add_terms(draft, stretch, plus(t, times(u, step))); });
    });
  }
  loop(draft, Loop::terms, "t", {stretch.count, plus(rest, first), str(step)},
       [&](const Text& t) { add_terms(draft, stretch, t); });
}

void fill_sums(Draft& draft) {
  for_each_stretch(draft, [&](const Stretch& stretch) {
    draft.code.when(draft.form.is("edge", "block") ? "row < m && col < n" : "",
                    [&] { add_stretch(draft, stretch); });
  });
}

void put(Draft& draft, const Text& row, const Text& col, const Text& value) {
  const Form& form = draft.form;
  const Operand c = operand(form, "c");
  if (form.is("combine", "global_atomic")) {
    return add_atomically(draft, "global", "&c[" + position(draft, c, row, col) + ']', value);
  }
  if (!form.has("epilogue")) return store(draft, row, col, value);
  if (!has_scalars(form)) {
    const Text bias = load(draft, operand(form, "bias"), {"0"}, {col});
    return store(draft, row, col, value + " + " + bias);
  }
  const Text old = load(draft, c, {row}, {col});
  store(draft, row, col, fmt::format("alpha * {} + (beta != 0 ? beta * {} : 0)", value, old));
}

}  // namespace

OperationCode product_operation(const Form& form) {
  const std::vector<Text> words = size_words(form);
  std::vector<Text> limits;
  limits.reserve(words.size());
  for (const Text& word : words) limits.push_back(fmt::format("{} <= {}", word, kMaxProductSize));
  for (const Operand& of : operands(form)) {
    if (!form.has("strides") || of.name == "bias") continue;
    limits.push_back(fmt::format("{0}_offset <= {1} && {0}_stride <= {1}", of.role, kMaxLayout));
  }
  Text keys = fmt::format("requires = [\"{}\"]\n", joined(limits, "\", \""));
  if (form.is("arithmetic", "half")) keys += "accumulate = \"f16\"\n";
  return {words[0], words[1], keys, declare_sizes, fill_sums, put};
}

}  // namespace ulpscope::forms
