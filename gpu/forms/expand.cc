// expand. The m by n matrix is the output, or for a scatter the input, with a row for each n, c, h.
#include "ulpscope/gpu/forms/control.h"
#include "ulpscope/gpu/forms/operands.h"
#include "ulpscope/gpu/forms/operations.h"
#include "ulpscope/gpu/forms/sums.h"

namespace ulpscope::forms {
namespace {

void declare_sizes(Draft& draft) {
  draft.parameters.push_back({"int4", "shape", "int4: n, c, h, w"});
  draft.parameters.push_back({"int4", "times", "int4: n_times, c_times, h_times, w_times"});
  draft.code.let("int4", "grown", "shape * times");
  const Operand matrix = operand(draft.form, draft.form.has("direction") ? "a" : "c");
  draft.code.let(draft.index, "m", matrix.rows);
  draft.code.let(draft.index, "n", matrix.cols);
}

Text quotient(Draft& draft, const Text& x, const Text& y) {
  if (draft.form.is("divide", "subtract")) {
    draft.helper("int quotient(int x, int y)",
                 {"int count = 0;", "for (; x >= y; x -= y) ++count;", "return count;"});
  } else if (draft.form.is("divide", "real")) {
    // The quotient is at least 0.5 / y from a whole number, far more than a division's error.
    draft.helper("int quotient(int x, int y)", {"return (int)((x + 0.5f) / y);"});
  } else {
    return x + " / " + y;
  }
  return fmt::format("quotient({}, {})", x, y);
}

// The n, c, h and w of a place in the matrix of a tensor. Past its edges, they wrap round.
Text coordinates(Draft& draft, const Text& row, const Text& col, const Text& shape) {
  const Text plane = quotient(draft, "row", "size.z");
  draft.helper("int4 coordinates(int row, int col, int4 size)",
               {draft.form.is("divide", "vector")
                    ? "return (int4)(row, row, row, col) / (int4)(size.y * size.z, size.z, 1, 1) % "
                      "size;"
                    : fmt::format("return (int4)({} % size.x, {} % size.y, row % size.z, col % "
                                  "size.w);",
                                  quotient(draft, plane, "size.y"), plane)});
  return "coordinates(" + joined({row, col, shape}) + ')';
}

Text row_of(const Text& at, const Text& shape) {
  return fmt::format("({0}.x * {1}.y + {0}.y) * {1}.z + {0}.z", at, shape);
}

// The input's element at the coordinates `at`.
Text load_input(Draft& draft, const Text& at) {
  const Operand a = operand(draft.form, "a");
  if (!a.is_image()) return load(draft, a, {row_of(at, "shape")}, {at + ".w"});
  return load_texel(draft, a, fmt::format("{0}.y / 4 * shape.w + {0}.w", at),
                    fmt::format("{0}.x * shape.z + {0}.z", at), at + ".y % 4");
}

void fill_sums(Draft& draft) {
  const Form& form = draft.form;
  const Grid grid(form);
  draft.code.when(form.is("edge", "block") ? "row < m && col < n" : "", [&] {
    for_each_sum(draft, [&](const Text& i, const Text& j) {
      further_barrier(draft, "term");
      const int width = form.number("width");
      draft.code.line("int4 from[{}];", width);
      repeat(draft, "l", width, [&](const Text& l) {
        const bool scatters = form.has("direction");
        draft.code.line("from[{}] = {}{};", l,
                        coordinates(draft, grid.y.at(i).at, plus(grid.x.at(j).at, l),
                                    scatters ? "shape" : "grown"),
                        scatters           ? ""
                        : form.has("mode") ? " / times"
                                           : " % shape");
      });
      gather(draft, "x", {[&](const Text& l) { return load_input(draft, "from[" + l + ']'); }});
      draft.code.line("{} = x;", sum_at(form, "0", i, j));
    });
  });
}

void put(Draft& draft, const Text& row, const Text& col, const Text& value) {
  if (!draft.form.has("direction")) return store(draft, row, col, value);
  std::vector<Text> copy;
  const std::function<void()> nest = [&] {
    if (copy.size() == 4) {
      draft.code.let("int4", "at", coordinates(draft, row, col, "shape"));
      draft.code.let("int4", "copy", "(int4)(" + joined(copy) + ')');
      draft.code.let("int4", "to",
                     draft.form.has("mode") ? "at * times + copy" : "copy * shape + at");
      return store(draft, row_of("to", "grown"), "to.w", value);
    }
    const char axis = "xyzw"[copy.size()];
    loop(draft, axis == 'w' ? Loop::terms : Loop::inner, Text("copy_") + axis,
         {.to = Text("times.") + axis, .most = kMaxTimes}, [&](const Text& counter) {
           copy.push_back(cast("int", counter));
           nest();
         });
  };
  nest();
}

}  // namespace

OperationCode expand_operation(const Form& form) {
  const Text keys = fmt::format(
      "mode = \"{}\"\nrequires = [\"max(max(n, c), max(h, w)) <= {}\",\n"
      "            \"max(max(n_times, c_times), max(h_times, w_times)) <= {}\"]\n",
      form.word("mode"), kMaxTensorSize, kMaxTimes);
  const bool scatters = form.has("direction");
  return {scatters ? "n * c * h" : "n * c * h * n_times * c_times * h_times",
          scatters ? "w" : "w * w_times",
          keys,
          declare_sizes,
          fill_sums,
          put};
}

}  // namespace ulpscope::forms
