#include "ulpscope/gpu/forms/combine.h"

#include <bit>

#include "ulpscope/gpu/forms/control.h"
#include "ulpscope/gpu/forms/grid.h"

namespace ulpscope::forms {
namespace {

// An element of the array `parts`, which has one for each item.
Text part(const Grid& grid, const Text& z) { return "parts[" + grid.item(grid.x.id, z) + ']'; }

void combine_serially(Draft& draft, const Grid& grid) {
  draft.code.line("{} = value;", part(grid, grid.z.id));
  barrier(draft);
  draft.code.when(grid.z.id + " == 0", [&] {
    loop(draft, Loop::inner, "z", {str(grid.z.items), "1"},
         [&](const Text& z) { draft.code.line("value += {};", part(grid, z)); });
  });
}

void combine_in_tree(Draft& draft, const Grid& grid) {
  const Text& z = grid.z.id;
  const int levels = int(std::bit_width(unsigned(grid.z.items - 1)));
  draft.code.line("{} = value;", part(grid, z));
  barrier(draft);
  loop(draft, Loop::tiles, "level", {.to = str(levels), .ordered = true}, [&](const Text& level) {
    draft.code.let(draft.index, "gap", fmt::format("{} >> {}", 1 << (levels - 1), level));
    draft.code.line("if ({0} < gap && {0} + gap < {1}) {2} += {3};", z, grid.z.items, part(grid, z),
                    part(grid, z + " + gap"));
    barrier(draft);
  });
  draft.code.line("value = {};", part(grid, "0"));
}

void combine_in_turns(Draft& draft, const Grid& grid) {
  draft.code.line("if ({} == 0) {} = 0;", grid.z.id, part(grid, "0"));
  barrier(draft);
  loop(draft, Loop::tiles, "turn", {str(grid.z.items)}, [&](const Text& turn) {
    draft.code.line("if ({} == {}) {} += value;", grid.z.id, turn, part(grid, "0"));
    barrier(draft);
  });
  draft.code.line("value = {};", part(grid, "0"));
}

void combine_atomically(Draft& draft, const Grid& grid) {
  draft.code.line("if ({} == 0) {} = 0;", grid.z.id, part(grid, "0"));
  barrier(draft);
  add_atomically(draft, "local", '&' + part(grid, "0"), "value");
  barrier(draft);
  draft.code.line("value = as_{}({});", draft.real, part(grid, "0"));
}

void combine_in_subgroups(Draft& draft) {
  draft.extensions.insert("__opencl_c_subgroups");
  draft.code.line("value = sub_group_reduce_add(value);");
  draft.code.line("if (get_sub_group_local_id() == 0) parts[get_sub_group_id()] = value;");
  barrier(draft);
  draft.code.line("value = 0;");
  loop(draft, Loop::inner, "z", {"get_num_sub_groups()"},
       [&](const Text& z) { draft.code.line("value += parts[{}];", z); });
}

// No item may write a local array again while another still reads it.
void release(Draft& draft) {
  if (!stores_once(draft.form)) barrier(draft);
}

}  // namespace

void combine(Draft& draft) {
  const Form& form = draft.form;
  const Grid grid(form);
  if (form.is("combine", "work_group")) {
    draft.extensions.insert("__opencl_c_work_group_collective_functions");
    return draft.code.line("value = work_group_reduce_add(value);");
  }
  const bool is_atomic = form.is("combine", "atomic");
  draft.add_local({is_atomic ? "uint" : draft.real, n_lanes(form), "parts", grid.items()});
  if (is_atomic) combine_atomically(draft, grid);
  if (form.is("combine", "serial")) combine_serially(draft, grid);
  if (form.is("combine", "tree")) combine_in_tree(draft, grid);
  if (form.is("combine", "turns")) combine_in_turns(draft, grid);
  if (form.is("combine", "subgroup")) combine_in_subgroups(draft);
  release(draft);
}

Text exchange(Draft& draft) {
  const Grid grid(draft.form);
  Text mirror = fmt::format("({} - {})", grid.x.items - 1, grid.x.id);
  draft.add_local({draft.real, n_lanes(draft.form), "swapped", grid.items()});
  draft.code.line("swapped[{}] = value;", grid.item());
  barrier(draft);
  draft.code.line("value = swapped[{}];", grid.item(mirror, grid.z.id));
  release(draft);
  return mirror;
}

void add_atomically(Draft& draft, const Text& space, const Text& pointer, const Text& value) {
  if (is_integer(draft.form)) return draft.code.line("atomic_add({}, {});", pointer, value);
  draft.helper("void add_to(volatile " + space + " uint* bits, float value)",
               {"uint seen = 0, expected;", "do {", "  expected = seen;",
                "  seen = atomic_cmpxchg(bits, expected, as_uint(as_float(expected) + value));",
                "} while (seen != expected);"});
  draft.code.line("add_to((volatile {} uint*){}, {});", space, pointer, value);
}

}  // namespace ulpscope::forms
