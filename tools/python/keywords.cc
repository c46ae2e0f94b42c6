#include "ulpscope/tools/python/keywords.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "ulpscope/base/error.h"
#include "ulpscope/base/text.h"
#include "ulpscope/tools/python/arrays.h"

namespace ulpscope::python {
namespace {

template <class T>
T read(nb::handle given, const char* key, const char* kind) {
  T value{};
  if (nb::try_cast(given, value)) return value;
  throw nb::type_error(
      fmt::format("{} must be {}, not {}", key, kind, nb::repr(given).c_str()).c_str());
}

}  // namespace

nb::handle Keywords::take(const char* key) {
  known_.emplace_back(key);
  const nb::handle value = given_.empty() ? nullptr : PyDict_GetItemString(given_.ptr(), key);
  return value.is_none() ? nb::handle() : value;
}

void Keywords::take(const char* key, bool& value) {
  if (const nb::handle given = take(key)) value = read<bool>(given, key, "True or False");
}

void Keywords::take(const char* key, uint64_t& value) {
  if (const nb::handle given = take(key)) {
    value = read<uint64_t>(given, key, "a whole number from 0");
  }
}

void Keywords::take(const char* key, std::optional<double>& value) {
  if (const nb::handle given = take(key)) value = read<double>(given, key, "a number");
}

void Keywords::take(const char* key, std::string& value) {
  if (const nb::handle given = take(key)) value = read<std::string>(given, key, "a string");
}

void Keywords::take(const char* key, std::vector<std::string>& values) {
  const nb::handle given = take(key);
  if (!given) return;
  values = nb::isinstance<nb::str>(given)
               ? std::vector{nb::cast<std::string>(given)}
               : read<std::vector<std::string>>(given, key, "a string or a list of strings");
}

StatedClaim Keywords::take_claim() {
  StatedClaim claim;
  take("accumulate", claim.accumulate);
  take("rounding", claim.rounding);
  take("inputs", claim.inputs);
  take("partials", claim.partials);
  take("products", claim.products);
  take("finite", claim.finite);
  take("flush", claim.flush);
  return claim;
}

std::map<std::string, nb::handle> Keywords::take_by_operand(const char* key) {
  std::map<std::string, nb::handle> values;
  if (const nb::handle given = take(key)) {
    for (const auto [operand, value] : read<nb::dict>(given, key, "a dict by operand")) {
      if (!value.is_none()) values[read<std::string>(operand, "an operand", "a name")] = value;
    }
  }
  return values;
}

std::map<std::string, uint64_t> Keywords::take_group_sizes() {
  std::map<std::string, uint64_t> sizes;
  for (const auto& [operand, size] : take_by_operand("group")) {
    sizes[operand] = read<uint64_t>(size, "a group", "a whole number from 1");
    if (sizes[operand] == 0) {
      throw Error("a group cannot be empty; leave it out for the whole of k");
    }
  }
  return sizes;
}

std::map<std::string, Type> Keywords::take_types() {
  std::map<std::string, Type> types;
  for (const auto& [operand, type] : take_by_operand("types")) {
    types[operand] = type_named(type, operand);
  }
  return types;
}

void Keywords::take_selection(Suite& suite, std::vector<std::string>& cases, uint64_t& seed) {
  std::string suite_name;
  take("suite", suite_name);
  take("cases", cases);
  take("seed", seed);
  if (cases.empty() && take("cases")) throw Error("cases is empty");
  if (suite_name.empty()) return;
  if (!cases.empty()) throw Error("give a suite or cases, not both");
  suite = parse_name<Suite>(suite_name, "suite");
}

void Keywords::finish() const {
  for (const auto [key, value] : given_) {
    const auto text = nb::cast<std::string_view>(key);
    if (std::ranges::count(known_, text) != 0) continue;
    std::vector<std::string_view> choices = known_;
    std::ranges::sort(choices);
    choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
    throw nb::type_error(
        fmt::format("unknown keyword '{}'; the keywords are {}", text, fmt::join(choices, ", "))
            .c_str());
  }
}

std::string as_keywords(std::string_view options) {
  std::vector<std::string> keywords, types;
  const std::vector<std::string_view> words = split(trim(options), ' ');
  for (size_t i = 0; i < words.size() && words[i].starts_with("--"); ++i) {
    const std::string_view key = words[i].substr(2);
    if (i + 1 == words.size() || words[i + 1].starts_with("--")) {
      keywords.push_back(fmt::format("{}=True", key));
    } else if (key == "type") {
      types.push_back(fmt::format(R"("{}")", replace_all(words[++i], '=', R"(": ")")));
    } else {
      keywords.push_back(fmt::format(R"({}="{}")", key, words[++i]));
    }
  }
  if (!types.empty()) keywords.push_back(fmt::format("types={{{}}}", fmt::join(types, ", ")));
  return fmt::to_string(fmt::join(keywords, ", "));
}

std::string with_keywords(std::string_view message) {
  const size_t types = std::min(message.find("--type "), message.size());
  std::string text(message.substr(0, types));
  for (size_t at = 0; (at = text.find("--", at)) != text.npos;) text.erase(at, 2);
  return text + as_keywords(message.substr(types));
}

}  // namespace ulpscope::python
