#include "ulpscope/gpu/forms/work.h"

#include <utility>

#include "ulpscope/gpu/forms/combine.h"
#include "ulpscope/gpu/forms/control.h"
#include "ulpscope/gpu/forms/operands.h"
#include "ulpscope/gpu/forms/sums.h"

namespace ulpscope::forms {
namespace {

// Declares `value` as all that this item has summed for a row and a vector of columns.
void declare_value(Draft& draft, const Text& i, const Text& j) {
  const Form& form = draft.form;
  const Text name = k_lanes(form) > 1 ? "terms" : "value";
  draft.code.line("{} {} = {};", vector_of(draft.real, form.number("width")), name,
                  sum_at(form, "0", i, j));
  if (form.has("partials")) {
    loop(draft, Loop::inner, "p", {Text(form.word("partials")), "1"},
         [&](const Text& p) { draft.code.line("{} += {};", name, sum_at(form, p, i, j)); });
  }
  if (k_lanes(form) > 1) sum_lanes(draft, name, "value");
}

// Stores the lanes of `value` that lie inside. Its first one does.
void put_lanes(Draft& draft, const OperationCode& operation, const Text& row,
               const Coordinate& col) {
  const Form& form = draft.form;
  Code& code = draft.code;
  const int lanes = n_lanes(form);
  const Operand c = operand(form, "c");
  if (lanes == 1) return operation.put(draft, row, col.at, "value");
  if (c.is_image()) {
    return code.line("write_image{}(c, (int2)({}, {}), {});", is_integer(form) ? 'i' : 'f',
                     cast("int", term(col.at) + " / 4"), cast("int", row),
                     is_integer(form) ? "as_int4(convert_uint4(value))" : "convert_float4(value)");
  }
  const auto one_by_one = [&] {
    for_each_lane(draft, "value", [&](const Text& l, const Text& value) {
      code.when(l == "0" ? "" : (col + l).is_inside(),
                [&] { operation.put(draft, row, (col + l).at, value); });
    });
  };
  if (!form.is("lanes", "vload") || c.by_columns || form.has("epilogue") || form.has("direction")) {
    return one_by_one();
  }
  code.when((col + str(lanes - 1)).is_inside(), [&] {
    const bool narrows = c.type == "f16" && draft.real != "half";
    code.line("vstore{}{}({}, 0, c + {});", narrows ? "_half" : "", lanes,
              narrows || stored_type(c) == draft.real
                  ? "value"
                  : fmt::format("convert_{}{}(value)", stored_type(c), lanes),
              term(position(draft, c, row, col.at)));
  });
  code.block("else", one_by_one);
}

void finish(Draft& draft, const OperationCode& operation, const Text& i, const Text& j) {
  const Form& form = draft.form;
  const Grid grid(form);
  const Coordinate row = grid.y.at(i);
  Coordinate col = grid.x.at(j);
  Text stores;
  declare_value(draft, i, j);
  if (form.has("group_z") && !form.is("combine", "global_atomic")) {
    combine(draft);
    stores = grid.z.id + " == 0";
  }
  if (form.has("exchange")) col.at = plus("left", grid.x.offset(exchange(draft), j));
  stores = both(stores, both(row.is_inside(), col.is_inside()));
  if (form.has("leave") && !stores.empty()) {
    draft.code.line("if (!({})) return;", std::exchange(stores, ""));
  }
  draft.code.when(stores, [&] { put_lanes(draft, operation, row.at, col); });
}

}  // namespace

void write_work(Draft& draft, const OperationCode& operation) {
  operation.declare_sizes(draft);
  const auto sizes = std::exchange(draft.parameters, {});
  declare_operands(draft);
  draft.parameters.insert(draft.parameters.end(), sizes.begin(), sizes.end());
  for_each_tile(draft, [&] {
    declare_sums(draft);
    further_barrier(draft, "start");
    operation.fill_sums(draft);
    further_barrier(draft, "sums");
    for_each_sum(draft, [&](const Text& i, const Text& j) { finish(draft, operation, i, j); });
    further_barrier(draft, "end");
  });
}

}  // namespace ulpscope::forms
