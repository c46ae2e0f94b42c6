#include "ulpscope/compare/problem/case.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/problem/behaviour.h"

namespace ulpscope {
namespace {

int64_t parse_size(std::string_view key, std::string_view text, int64_t least, int64_t most) {
  const int64_t value = parse_number<int64_t>(text).value_or(-1);
  if (value < least || value > most) {
    throw Error(fmt::format("{} must be a whole number from {} to {}", key, least, most));
  }
  return value;
}

float parse_scalar(std::string_view key, std::string_view text) {
  const float value = parse_number<float>(text).value_or(NAN);
  if (!std::isfinite(value)) throw Error(fmt::format("{} must be a finite number", key));
  return value;
}

// Calls visit(name_of, value, usual, least) for each field that says how an operand lies.
template <class SomeCase, class Visit>
void for_each_layout_field(SomeCase& test, Visit visit) {
  const Op op = test.op;
  for (size_t i = 0; i < op->operands.size(); ++i) {
    const auto field = [&](std::string_view axis, std::string_view kind) {
      return [=] {
        return fmt::format("{}{}{}_{}", op->operands[i], axis.empty() ? "" : "_", axis, kind);
      };
    };
    visit(field("", "offset"), test.offsets[i], 0, 0);
    visit(field("", "stride"), test.strides[i], 0, 1);
    for (size_t axis = 0; axis < kStackAxes && is_stacked(op, i); ++axis) {
      const std::string_view size = op->sizes[plain_sizes(op) + axis];
      if (i != output_operand(op)) visit(field(size, "repeat"), test.stacks[i].repeats[axis], 1, 1);
      visit(field(size, "stride"), test.stacks[i].strides[axis], kPacked, 0);
    }
  }
}

void set_field(Case& test, std::string_view key, std::string_view value) {
  std::vector<std::string> known;
  const auto is = [&](std::string field) { return key == known.emplace_back(std::move(field)); };
  for (size_t i = 0; i < test.op->sizes.size(); ++i) {
    if (is(std::string(test.op->sizes[i]))) {
      return void(test.sizes[i] = parse_size(key, value, 1, kMaxSize));
    }
  }
  if (is("data")) return void(test.data = parse_name<Data>(value, "data"));
  if (is("seed")) {
    const auto seed = parse_number<uint64_t>(value);
    if (!seed) throw Error("seed must be a whole number, not negative");
    return void(test.seed = *seed);
  }
  const bool has_scalars = test.op->has_scalars;
  if (has_scalars && is("alpha")) return void(test.alpha = parse_scalar(key, value));
  if (has_scalars && is("beta")) return void(test.beta = parse_scalar(key, value));
  for_each_layout_field(test, [&](auto name_of, int64_t& field, int64_t /*usual*/, int64_t least) {
    if (is(name_of())) field = parse_size(key, value, least, kMaxOffset);
  });
  if (std::ranges::count(known, key) != 0) return;
  throw Error(fmt::format("unknown field '{}'; choose from {}", key, fmt::join(known, ", ")));
}

}  // namespace

Names names_of(Data) {
  static constexpr std::string_view kNames[] = {
      "exact",    "onehot_a",   "onehot_b", "scalars",   "addend",  "uniform", "normal",
      "positive", "cancelling", "wide",     "subnormal", "special", "index",   "given"};
  return kNames;
}

Names names_of(Suite) {
  static constexpr std::string_view kNames[] = {"quick", "full", "models"};
  return kNames;
}

Case parse_case(std::string_view text, uint64_t default_seed) try {
  constexpr size_t kMaxLength = 1024;
  if (text.size() > kMaxLength) throw Error(fmt::format("it is longer than {} bytes", kMaxLength));
  const std::vector<std::string_view> parts = split(text, '/');
  Case test{.op = operation(trim(parts[0])), .seed = default_seed};
  if (test.op->copies) test.data = Data::index;
  std::set<std::string_view> seen;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const std::vector<std::string_view> halves = split(part, '=');
    if (halves.size() != 2) throw Error(fmt::format("expected FIELD=VALUE, not '{}'", part));
    const std::string_view key = trim(halves[0]);
    if (!seen.insert(key).second) throw Error(fmt::format("{} is given twice", key));
    set_field(test, key, trim(halves[1]));
  }
  if (test.data == Data::index && !test.op->copies) {
    throw Error(fmt::format("{} has no index data", name(test.op)));
  }
  return test;
} catch (const Error& error) {
  throw Error(fmt::format("bad case '{}': {}", trim(text).substr(0, 200), error.what()));
}

std::string shape_text(const Case& test) {
  std::string text(name(test.op));
  const auto out = std::back_inserter(text);
  for (size_t i = 0; i < test.op->sizes.size(); ++i) {
    const size_t at = test.op->spoken.empty() ? i : test.op->spoken[i];
    if (at >= plain_sizes(test.op) && test.sizes[at] == 1) continue;
    fmt::format_to(out, "/{}={}", test.op->sizes[at], test.sizes[at]);
  }
  return text;
}

std::string to_string(const Case& test) {
  std::string text = shape_text(test);
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "/data={}/seed={}", name(test.data), test.seed);
  if (test.alpha) fmt::format_to(out, "/alpha={}", *test.alpha);
  if (test.beta) fmt::format_to(out, "/beta={}", *test.beta);
  for_each_layout_field(test, [&](auto name_of, int64_t field, int64_t usual, int64_t /*least*/) {
    if (field != usual) fmt::format_to(out, "/{}={}", name_of(), field);
  });
  return text;
}

std::vector<Case> read_cases(const std::filesystem::path& path, uint64_t default_seed) {
  std::vector<Case> cases;
  for_each_line(path, [&](std::string_view line) {
    cases.push_back(parse_case(line.substr(0, line.find('#')), default_seed));
  });
  if (cases.empty()) throw Error(fmt::format("{} holds no cases", path.string()));
  return cases;
}

}  // namespace ulpscope
