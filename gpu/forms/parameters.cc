#include "ulpscope/gpu/forms/parameters.h"

#include <bit>

#include "ulpscope/base/text.h"

namespace ulpscope::forms {
namespace {

using F = const Form&;

int items(F f) { return f.number("group_x") * f.number("group_y") * f.number("group_z"); }
int sums(F f) {
  return f.number("width") * f.number("cols") * f.number("rows") * f.number("partials");
}

// The rule of all the amounts.
bool fits(F f) {
  return items(f) <= kMaxItems && sums(f) <= 32 && items(f) * sums(f) <= 256 &&
         f.number("group_x") * f.number("cols") * n_lanes(f) <= 64 &&
         f.number("group_y") * f.number("rows") <= 32 && f.number("depth") * k_lanes(f) <= 16;
}
bool fits_product(F f) { return is_product(f) && fits(f); }

bool allows_type(F f) { return is_product(f) || !(f.is("type", "bf16") || f.is("type", "u4")); }

bool allows_arithmetic(F f) { return f.is("arithmetic", "wide") || f.is("type", "f16"); }

bool can_be(F f, std::string_view memory) { return !f.is(memory, "image") || !f.is("type", "u4"); }

bool allows_strides(F f) {
  return is_product(f) && !f.is("type", "u4") && !f.is("a", "image") && !f.is("b", "image");
}

bool allows_output(F f) {
  if (!is_product(f)) return false;
  if (f.is("c", "f16")) return !is_integer(f);
  return n_lanes(f) == 4 && !f.has("c_layout") && !f.has("epilogue") && !f.has("strides");
}

bool allows_combine(F f) {
  if (!f.has("group_z")) return false;
  const bool is_word = n_lanes(f) == 1 && !f.has("arithmetic");
  if (f.is("combine", "atomic")) return is_word;
  if (f.is("combine", "global_atomic")) return is_word && !f.has("c") && !f.has("epilogue");
  // Which items share a subgroup is the driver's choice, so all must work on the same output.
  const bool is_collective = f.is("combine", "subgroup") || f.is("combine", "work_group");
  return !is_collective || (is_word && items(f) == f.number("group_z"));
}

bool allows_copy(F f) {
  return !f.is("copy", "async") || (!f.has("a") && !f.has("b") && !f.has("arithmetic") &&
                                    (f.is("type", "f32") || f.is("type", "i32")));
}

bool allows_lanes(F f) { return !f.is("lanes", "shuffle") || f.number("width") != 3; }

bool allows_fold(F f) {
  const auto width = unsigned(f.number("width"));
  return f.is("fold", "dot") ? width <= 4 && !is_integer(f) : std::has_single_bit(width);
}

// The specification does not bound the error of mad on halves.
bool allows_multiply(F f) {
  if (f.is("multiply", "mad24")) return f.word("type").starts_with('u') && !f.has("arithmetic");
  const bool is_builtin = f.is("multiply", "fma") || f.is("multiply", "mad");
  return !is_builtin || !(is_integer(f) || (f.is("multiply", "mad") && f.is("arithmetic", "half")));
}

bool allows_launch(F f) {
  return !f.is("launch", "unsized") ||
         (items(f) == 1 && !has_barriers(f) && !f.has("ids") && !f.is("dims", "flat") &&
          !f.has("walk") && !f.is("sums", "local"));
}

std::vector<std::string_view> of(std::string_view words) { return split(words, ' '); }

}  // namespace

const std::vector<Parameter>& parameters() {
  static const auto kLoops = of("for while do break down continue goto");
  static const auto kUnrolls = of("no 2 4 full never");
  // clang-format off
  static const std::vector<Parameter> kAll = {
    {"op", of("gemm fully_connected expand"), 35, "the operation {}"},
    {"options", of("none opt-disable mad-enable fast-relaxed-math"), 35, "built with -cl-{}"},
    {"std", of("default CL1.2 CL3.0"), 8, "built with -cl-std={}"},

    // Operands.
    {"type", of("f32 i32 f16 u8 u16 bf16 u4"), 40, "inputs of {}", allows_type},
    {"arithmetic", of("usual wide half_loads half"), 15, "{} arithmetic", allows_arithmetic},
    {"a", of("global constant image"), 15, "the first input in {} memory",
     [](F f) { return can_be(f, "a"); }},
    {"b", of("global constant image"), 15, "the second input in {} memory",
     [](F f) { return is_product(f) && can_be(f, "b"); }},
    {"sampler", of("constant argument none"), 50, "images read with the sampler: {}"},
    {"a_layout", of("row col"), 20, "the first input by columns", is_product},
    {"b_layout", of("row col"), 20, "the second input by columns", is_product},
    {"c_layout", of("row col"), 15, "the output by columns", is_product},
    {"strides", of("packed given"), 20, "offsets and strides", allows_strides},
    {"epilogue", of("none addend"), 25, "alpha and beta, or a bias", is_product},
    {"mode", of("tile repeat"), 50, "expanding by repeats", [](F f) { return !is_product(f); }},
    {"direction", of("gather scatter"), 40, "each input stored to all its places",
     [](F f) { return !is_product(f); }},

    // How the work is divided.
    {"group_x", of("1 2 3 4 5 7 8 16 32"), 55, "{} items along n", fits},
    {"group_y", of("1 2 3 4 5 7 8 16"), 50, "{} items along m", fits},
    {"group_z", of("1 2 3 4 5 7 8 16 32"), 35, "{} items along k", fits_product},
    {"along", of("n k"), 35, "vectors along k", is_product},
    {"width", of("1 2 3 4 8 16"), 35, "vectors of {}", fits},
    {"cols", of("1 2 3 4"), 30, "{} columns an item", fits},
    {"rows", of("1 2 3 4 8"), 35, "{} rows an item", fits},
    {"partials", of("1 2 3 4 8"), 30, "{} partial sums that take terms in turn", fits_product},
    {"spread", of("blocked strided"), 30, "an item's outputs a work-group apart"},
    {"dims", of("xyz yxz zxy zyx xzy yzx flat"), 50, "dimensions in the order {}"},
    {"ids", of("global group derived repeated"), 40, "{} ids"},
    {"walk", of("once rows"), 15, "work-groups that loop over rows"},
    {"c", of("usual f16 image"), 20, "an {} output", allows_output},

    // Local memory and barriers.
    {"stage", of("none a b both"), 45, "local tiles for {}", is_product},
    {"depth", of("1 2 3 4 8 16"), 85, "tiles {} deep", fits},
    {"pipeline", of("plain leading skip_last skip_first break double branch peeled"), 65,
     "the tile loop's barriers as in '{}'"},
    {"tail", of("zeros short"), 35, "a shorter loop over the last tile"},
    {"copy", of("strided nested single async"), 45, "{} copies to tiles", allows_copy},
    {"pitch", of("packed padded"), 20, "padded tiles"},
    {"combine", of("serial tree turns atomic global_atomic subgroup work_group"), 75,
     "items' sums combined by {}", allows_combine},
    {"exchange", of("none mirrored"), 12, "outputs exchanged through local memory",
     [](F f) { return f.has("group_x") && !f.is("combine", "global_atomic"); }},
    {"local", of("array argument volatile struct"), 35, "local memory as {}",
     [](F f) { return !(f.is("local", "volatile") && f.is("copy", "async")); }},
    {"sync", of("none start term sums end"), 30, "a further barrier at the {}",
     [](F f) { return !(f.is("sync", "term") && f.has("group_z")); }},
    {"sync_if", of("always sizes group"), 55, "that barrier on a uniform condition of the {}"},
    {"barrier", of("plain function guarded branches"), 30, "barriers written as {}"},
    {"fence", of("local both"), 15, "barriers that fence global memory too"},
    {"edge", of("guard return block"), 45, "work past the edge left out by a {}",
     [](F f) { return !(f.is("edge", "block") && f.is("sync", "term")); }},
    {"leave", of("if return"), 30, "a return before the store", stores_once},

    // Loops and integers.
    {"loop", kLoops, 45, "the loop over terms or copies as '{}'"},
    {"unroll", kUnrolls, 30, "that loop's unroll pragma: {}"},
    {"steps", of("1 2 3 4"), 20, "{} terms a turn, and a loop for the rest"},
    {"tile_loop", kLoops, 45, "loops over tiles as '{}'",
     [](F f) { return !(f.is("tile_loop", "goto") && f.is("pipeline", "break")); }},
    {"tile_unroll", kUnrolls, 20, "their unroll pragma: {}"},
    {"inner_loop", of("for written while do break down continue goto"), 40, "small loops as '{}'"},
    {"inner_unroll", kUnrolls, 30, "their unroll pragma: {}"},
    {"counter", of("int uint long ulong short ushort char uchar"), 40, "{} counters"},
    {"index", of("int uint long size_t short"), 40, "{} indexes"},
    {"address", of("operator mad24"), 15, "addresses by mad24"},
    {"guard", of("zero clamp select"), 35, "loads past the edge by {}"},
    {"divide", of("operator vector subtract real"), 50, "coordinates divided by {}"},
    {"sizes", of("scalars vector"), 15, "sizes in one vector argument"},

    // Private memory and functions.
    {"sums", of("array flat struct pointer volatile local global"), 45, "sums kept in: {}"},
    {"clear", of("loop braces"), 30, "sums cleared by an initialiser"},
    {"pick", of("remainder mask switch"), 55, "the partial sum picked by {}"},
    {"preload", of("no array"), 25, "a row's factors loaded to a private array"},
    {"lanes", of("literal vload named array union shuffle"), 70, "lanes moved by {}", allows_lanes},
    {"fold", of("lanes dot halves"), 50, "lanes summed by {}", allows_fold},
    {"multiply", of("operator fma mad function pointer struct mad24"), 45, "terms added by {}",
     allows_multiply},
    {"loads", of("inline function struct pointer"), 30, "loads through a helper, by {}"},
    {"body", of("inline function kernel"), 20, "the work in a called {}"},
    {"inlining", of("default static noinline"), 45, "{} helpers"},
    {"restrict", of("no yes"), 20, "restrict pointers"},
    {"launch", of("sized required hinted unsized"), 25, "the work-group size {}", allows_launch},
  };
  // clang-format on
  return kAll;
}

bool is_product(const Form& form) { return !form.is("op", "expand"); }

bool is_integer(const Form& form) { return form.word("type").find('f') == std::string_view::npos; }

int n_lanes(const Form& form) { return form.has("along") ? 1 : form.number("width"); }
int k_lanes(const Form& form) { return form.has("along") ? form.number("width") : 1; }

bool has_barriers(const Form& form) {
  return form.has("stage") || form.has("exchange") || form.has("sync") ||
         (form.has("group_z") && !form.is("combine", "global_atomic"));
}

bool stores_once(const Form& form) {
  return !form.has("rows") && !form.has("cols") && !form.has("walk") && !form.is("sync", "end");
}

}  // namespace ulpscope::forms
