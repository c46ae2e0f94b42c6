#include "ulpscope/gpu/forms/tiles.h"

#include "ulpscope/gpu/forms/control.h"

namespace ulpscope::forms {
namespace {

int depth_of(const Form& form) { return form.number("depth") * k_lanes(form); }

// A tile lies as its factor does in the source: a's rows are rows of c, and b's rows are terms.
struct Tile {
  Tile(const Form& form, const Text& factor)
      : rows(factor == "a" ? Grid(form).y.tile() : depth_of(form)),
        cols(factor == "a" ? depth_of(form) : Grid(form).x.tile()),
        pitch(cols + int{form.has("pitch")}) {}

  [[nodiscard]] Text at(const Text& buffer, const Text& row, const Text& col) const {
    return plus(plus(times(buffer, rows * pitch), times(row, pitch)), col);
  }

  int rows, cols, pitch;
};

using Cell = std::function<void(const Text& row, const Text& col)>;

// Shares a tile's elements out among the items.
void for_each_cell(Draft& draft, const Tile& tile, const Cell& body) {
  const Grid grid(draft.form);
  const auto nest = [&](const Range& rows, const Range& cols) {
    loop(draft, Loop::inner, "r", rows, [&](const Text& r) {
      loop(draft, Loop::inner, "s", cols, [&](const Text& s) { body(r, s); });
    });
  };
  const auto only = [](const Text& id) { return id == "0" ? "" : id + " == 0"; };
  if (draft.form.is("copy", "nested")) {
    draft.code.when(only(grid.z.id), [&] {
      nest({str(tile.rows), grid.y.id, str(grid.y.items)},
           {str(tile.cols), grid.x.id, str(grid.x.items)});
    });
  } else if (draft.form.is("copy", "single")) {
    draft.code.when(only(grid.item()), [&] { nest({str(tile.rows)}, {str(tile.cols)}); });
  } else {
    loop(draft, Loop::inner, "e", {str(tile.rows * tile.cols), grid.item(), str(grid.items())},
         [&](const Text& e) {
           if (tile.rows == 1 || tile.cols == 1) {
             return tile.rows == 1 ? body("0", e) : body(e, "0");
           }
           body(e + " / " + str(tile.cols), e + " % " + str(tile.cols));
         });
  }
}

// The copies fill only what lies inside the factor, so the tile has been cleared.
void copy_async(Draft& draft, const Operand& from, const Tile& tile, const Text& buffer,
                const Text& top, const Text& left) {
  Code& code = draft.code;
  const auto inside = [](int most, const Text& size, const Text& first) {
    return fmt::format("min({}, (int)({} - {}))", most, size, term(first));
  };
  barrier(draft);
  code.block("", [&] {
    code.line("event_t copied = 0;");
    loop(draft, Loop::inner, "r", {inside(tile.rows, from.rows, top)}, [&](const Text& r) {
      code.line("copied = async_work_group_{}copy({}_tile + {}, {} + {}, {}, {}copied);",
                from.rows_are_adjacent ? "strided_" : "", from.name, term(tile.at(buffer, r, "0")),
                from.name, term(position(draft, from, plus(top, r), left)),
                inside(tile.cols, from.cols, left),
                from.rows_are_adjacent ? from.stride + ", " : "");
    });
    code.line("wait_group_events(1, &copied);");
  });
}

void copy_tiles(Draft& draft, const Text& base, const Text& buffer) {
  const Form& form = draft.form;
  for (const Text factor : {"a", "b"}) {
    if (!is_staged(form, factor)) continue;
    const Tile tile(form, factor);
    const Operand from = operand(form, factor);
    const int buffers = form.is("pipeline", "double") ? 2 : 1;
    draft.add_local({draft.real, 1, factor + "_tile", buffers * tile.rows * tile.pitch});
    const Coordinate top{factor == "a" ? "top" : base, tile.rows > 1 ? from.rows : ""};
    const Coordinate left{factor == "a" ? base : "left", tile.cols > 1 ? from.cols : ""};
    const bool is_async = form.is("copy", "async");
    for_each_cell(draft, tile, [&](const Text& r, const Text& s) {
      draft.code.line("{}_tile[{}] = {};", factor, tile.at(buffer, r, s),
                      is_async ? "0" : load(draft, from, top + r, left + s));
    });
    if (is_async) copy_async(draft, from, tile, buffer, top.at, left.at);
  }
}

}  // namespace

bool is_staged(const Form& form, const Text& factor) {
  return form.is("stage", factor) || form.is("stage", "both");
}

void for_each_stretch(Draft& draft, const std::function<void(const Stretch&)>& use) {
  const Form& form = draft.form;
  if (!form.has("stage")) return use({});
  Code& code = draft.code;
  const std::string_view pipeline = form.word("pipeline");
  const Text depth = str(depth_of(form));
  const auto count_from = [&](const Text& base) {
    return form.has("tail") ? fmt::format("min({}, (int)(k - {}))", depth, base) : depth;
  };
  const auto copy_and_use = [&](const Text& base, const Text& count) {
    copy_tiles(draft, base, "0");
    barrier(draft);
    use({base, count});
  };
  const auto wait = [&] { barrier(draft); };
  const auto whole_turn = [&](const Text& base, const Text& count) {
    copy_and_use(base, count);
    wait();
  };

  if (pipeline == "double") {
    copy_tiles(draft, "0", "0");
    wait();
    code.line("int buffer = 0;");
  }
  const Text end = pipeline == "peeled" ? "k - k % " + depth : "k";
  loop(draft, Loop::tiles, "base", {end, "0", depth, true}, [&](const Text& base) {
    const Text next = plus(base, depth);
    if (pipeline == "leading" || pipeline == "skip_first") {
      code.when(pipeline == "leading" ? "" : base + " > 0", wait);
      copy_and_use(base, count_from(base));
    } else if (pipeline == "skip_last" || pipeline == "break") {
      copy_and_use(base, count_from(base));
      if (pipeline == "break") code.line("if ({} >= k) break;", next);
      code.when(pipeline == "break" ? "" : next + " < k", wait);
    } else if (pipeline == "double") {
      code.when(next + " < k", [&] { copy_tiles(draft, next, "(1 - buffer)"); });
      use({base, count_from(base), "buffer"});
      code.line("buffer ^= 1;");
      wait();
    } else if (pipeline == "branch") {
      code.when(next + " <= k", [&] { whole_turn(base, depth); });
      code.block("else", [&] { whole_turn(base, count_from(base)); });
    } else {
      whole_turn(base, pipeline == "peeled" ? depth : count_from(base));
    }
  });
  if (pipeline == "peeled") {
    code.when("k % " + depth + " != 0", [&] {
      code.let(draft.index, "base", end);
      copy_and_use("base", count_from("base"));
    });
  }
  if (form.has("walk")) wait();
}

Text tile_position(const Form& form, const Text& factor, const Text& buffer, const Text& line,
                   const Text& t) {
  const Tile tile(form, factor);
  return factor == "a" ? tile.at(buffer, line, t) : tile.at(buffer, t, line);
}

}  // namespace ulpscope::forms
