#include "ulpscope/gpu/forms/control.h"

#include "ulpscope/base/text.h"

namespace ulpscope::forms {
namespace {

// How far past its end a loop runs that leaves turns out with `continue`, in steps.
constexpr int kIdleTurns = 2;

// The form's type for counters, unless this one could outgrow it.
Text counter_type(const Form& form, const Range& range) {
  const int reach = parse_number<int>(range.to).value_or(range.most) +
                    (kIdleTurns + 1) * parse_number<int>(range.step).value_or(kMaxItems);
  const int limit = form.is("counter", "char") ? 127 : form.is("counter", "uchar") ? 255 : 32767;
  return reach <= limit ? Text(form.word("counter")) : "int";
}

void unroll_pragma(Code& code, std::string_view unroll) {
  if (unroll == "full") {
    code.line("#pragma unroll");
  } else if (unroll != "no") {
    code.line("#pragma unroll {}", unroll == "never" ? "1" : unroll);
  }
}

struct Header {
  Text start, test, advance;
};

// The three parts of a `for` loop that counts down: its counter if the order is free, and otherwise
// the turns that are left.
Header downward(const Text& type, const Text& counter, const Range& range, const Header& upward) {
  if (!range.ordered && range.from == "0" && range.step == "1") {
    return {fmt::format("{} {} = {}", type, counter, range.to), counter + "-- > 0"};
  }
  const Text left = counter + "_left";
  return {fmt::format("{}, {} = ({} + {} - 1 - {}) / {}", upward.start, left, range.to, range.step,
                      term(range.from), term(range.step)),
          left + " != 0", fmt::format("--{}, {}", left, upward.advance)};
}

}  // namespace

void loop(Draft& draft, Loop kind, const Text& counter, const Range& range, const LoopBody& body) {
  if (range.from == "0" && range.to == range.step) return body("0");
  const Text prefix = kind == Loop::tiles ? "tile_" : kind == Loop::inner ? "inner_" : "";
  const std::string_view style = draft.form.word(prefix + "loop");
  Code& code = draft.code;
  const Text type = counter_type(draft.form, range);
  Header header{fmt::format("{} {} = {}", type, counter, range.from),
                fmt::format("{} < {}", counter, range.to),
                range.step == "1" ? "++" + counter : counter + " += " + range.step};
  const auto pragma = [&] { unroll_pragma(code, draft.form.word(prefix + "unroll")); };
  const auto turn = [&] {
    body(counter);
    code.line("{};", header.advance);
  };
  const auto counted = [&](const Statements& statements) {
    code.block("", [&] {
      code.line("{};", header.start);
      statements();
    });
  };

  if (style == "while") {
    return counted([&] {
      pragma();
      code.block("while (" + header.test + ')', turn);
    });
  }
  if (style == "do") {
    const bool may_be_empty = range.from != "0" || term(range.to) != range.to;
    return counted([&] {
      code.when(may_be_empty ? header.test : "", [&] {
        pragma();
        code.block("do", turn, " while (" + header.test + ");");
      });
    });
  }
  if (style == "goto") {
    const Text label = "again" + str(++draft.labels);
    return counted([&] {
      code.line("{}:", label);
      code.when(header.test, [&] {
        turn();
        code.line("goto {};", label);
      });
    });
  }
  if (style == "down") header = downward(type, counter, range, header);
  if (style == "break") header.test = "";
  if (style == "continue") header.test = plus(header.test, times(range.step, kIdleTurns));
  pragma();
  code.block(fmt::format("for ({}; {}; {})", header.start, header.test, header.advance), [&] {
    if (style == "break" || style == "continue") {
      code.line("if ({} >= {}) {};", counter, range.to, style);
    }
    body(counter);
  });
}

void repeat(Draft& draft, const Text& counter, int count, const LoopBody& body) {
  if (count == 1 || !draft.form.is("inner_loop", "written")) {
    return loop(draft, Loop::inner, counter, {str(count)}, body);
  }
  for (int i = 0; i < count; ++i) draft.code.block("", [&] { body(str(i)); });
}

void barrier(Draft& draft) {
  const Form& form = draft.form;
  const Text full = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
  const Text call = form.has("fence") ? full : "barrier(CLK_LOCAL_MEM_FENCE);";
  if (form.is("barrier", "function")) {
    draft.helper("void wait_for_group(void)", {call});
    draft.code.line("wait_for_group();");
  } else if (form.is("barrier", "guarded")) {
    draft.code.line("if (m > 0) {}", call);
  } else if (form.is("barrier", "branches")) {
    draft.code.line("if (n & 1) {} else {}", call, full);
  } else {
    draft.code.line("{}", call);
  }
}

void further_barrier(Draft& draft, std::string_view place) {
  if (!draft.form.is("sync", place)) return;
  draft.code.when(draft.form.is("sync_if", "sizes")   ? "n > 1"
                  : draft.form.is("sync_if", "group") ? "get_group_id(0) % 2 == 0"
                                                      : "",
                  [&] { barrier(draft); });
}

}  // namespace ulpscope::forms
