#include "ulpscope/gpu/forms/grid.h"

#include "ulpscope/gpu/forms/control.h"

namespace ulpscope::forms {
namespace {

// Work-groups along m, where each loops over rows.
constexpr int kWalkers = 2;

// Work-groups along n that have nothing to do. They leave as one, before any barrier.
int spare_groups(const Form& form) { return int{form.is("edge", "return") && has_barriers(form)}; }

Text query(const Form& form, const char* function, char axis) {
  return fmt::format("get_{}({})", function, form.word("dims").find(axis));
}

Text local_id(const Form& form, char axis) {
  const int x = form.number("group_x"), y = form.number("group_y");
  if (form.is("dims", "flat")) {
    return axis == 'x'   ? fmt::format("(get_local_id(0) % {})", x)
           : axis == 'y' ? fmt::format("(get_local_id(0) / {} % {})", x, y)
                         : fmt::format("(get_local_id(0) / {})", x * y);
  }
  if (!form.is("ids", "derived")) return query(form, "local_id", axis);
  return query(form, "global_id", axis) + " % " + query(form, "local_size", axis);
}

// Where the work-group's tile starts.
Text origin(const Form& form, const Grid& grid, char name) {
  const Axis& axis = name == 'x' ? grid.x : grid.y;
  if (form.is("dims", "flat")) {
    const int tile = grid.x.tile();
    const Text across = fmt::format("(n + {}) / {}", tile - 1 + tile * spare_groups(form), tile);
    return times(fmt::format("get_group_id(0) {} ({})", name == 'x' ? '%' : '/', across),
                 axis.tile());
  }
  if (form.is("ids", "derived")) {
    return times(query(form, "global_id", name) + " - " + axis.id, axis.count * axis.lanes);
  }
  if (form.is("ids", "group")) {
    return times(query(form, "group_id", name) + " * " + query(form, "local_size", name),
                 axis.count * axis.lanes);
  }
  return times(query(form, "group_id", name), axis.tile());
}

Text first_of_item(const Form& form, const Axis& axis, char name) {
  if (form.has("ids") || form.is("dims", "flat") || (name == 'y' && form.has("walk")) ||
      (axis.strided && axis.count > 1 && axis.items > 1)) {
    return plus(name == 'x' ? "left" : "top", axis.offset(axis.id, "0"));
  }
  return times(query(form, "global_id", name), axis.count * axis.lanes);
}

Axis make_axis(const Form& form, char name, int count, int lanes, Coordinate first) {
  Axis axis{form.number(Text("group_") + name), count, lanes, form.has("spread")};
  axis.id = form.is("ids", "repeated") ? local_id(form, name) : Text("l") + name;
  if (axis.items == 1 && (name == 'z' || !form.has("ids"))) axis.id = "0";
  const bool has_left = form.is("edge", "return") && !has_barriers(form) && count * lanes == 1;
  if (axis.tile() == 1 || has_left) first.limit.clear();
  axis.first = std::move(first);
  return axis;
}

}  // namespace

Text Axis::offset(const Text& item, const Text& i) const {
  return strided ? plus(times(item, lanes), times(i, items * lanes))
                 : plus(times(item, count * lanes), times(i, lanes));
}

Grid::Grid(const Form& form)
    : x(make_axis(form, 'x', form.number("cols"), n_lanes(form), {"col", "n"})),
      y(make_axis(form, 'y', form.number("rows"), 1, {"row", "m"})),
      z(make_axis(form, 'z', 1, 1, {})) {}

Text Grid::item(const Text& x_id, const Text& z_id) const {
  return plus(times(plus(times(y.id, x.items), x_id), z.items), z_id);
}

void for_each_tile(Draft& draft, const Statements& body) {
  const Form& form = draft.form;
  const Grid grid(form);
  Code& code = draft.code;
  for (const char axis : {'x', 'y', 'z'}) {
    code.let(draft.index, Text("l") + axis, local_id(form, axis));
  }
  code.let(draft.index, "left", origin(form, grid, 'x'));
  code.let(draft.index, "col", first_of_item(form, grid.x, 'x'));
  const auto tile = [&](const Text& top) {
    code.let(draft.index, "top", top);
    code.let(draft.index, "row", first_of_item(form, grid.y, 'y'));
    if (form.is("edge", "return")) {
      code.line("if ({}) return;",
                has_barriers(form) ? "top >= m || left >= n" : "row >= m || col >= n");
    }
    body();
  };
  if (!form.has("walk")) return tile(origin(form, grid, 'y'));
  constexpr int kSide = kMaxTensorSize * kMaxTimes;
  loop(draft, Loop::tiles, "walked",
       {.to = "m",
        .from = origin(form, grid, 'y'),
        .step = str(kWalkers * grid.y.tile()),
        .most = is_product(form) ? kMaxProductSize : kSide * kSide * kSide},
       tile);
}

LaunchSizes launch_sizes(const Form& form) {
  const Grid grid(form);
  const Text across =
      plus(fmt::format("ceildiv(form_cols, {})", grid.x.tile()), str(spare_groups(form)));
  const Text down =
      form.has("walk") ? str(kWalkers) : fmt::format("ceildiv(form_rows, {})", grid.y.tile());
  if (form.is("dims", "flat")) {
    return {{times(term(across) + " * " + down, grid.items())}, {str(grid.items())}};
  }
  std::string_view dims = form.word("dims");
  if (dims.ends_with('z') && grid.z.items == 1) dims.remove_suffix(1);
  LaunchSizes sizes;
  for (const char axis : dims) {
    const int items = form.number(Text("group_") + axis);
    sizes.global.push_back(times(axis == 'x' ? across : axis == 'y' ? down : "1", items));
    sizes.local.push_back(str(items));
  }
  return sizes;
}

}  // namespace ulpscope::forms
