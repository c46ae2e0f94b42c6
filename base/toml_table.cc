#include "ulpscope/base/toml_table.h"

#include <fmt/format.h>

#include <sstream>

#include "ulpscope/base/text.h"

namespace ulpscope {

toml::table parse_toml(std::string_view text, const std::string& path) {
  // The library recurses once for each part of a dotted key, and a key stands on one line.
  constexpr size_t kMaxLine = 4096;
  size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (line.size() > kMaxLine) {
      throw Error(fmt::format("{}:{}: the line is longer than the limit of {} bytes", path, number,
                              kMaxLine));
    }
  }
  try {
    return toml::parse(text, std::string_view(path));
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: {}", path, error.source().begin.line, error.description()));
  }
}

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

std::string location(const toml::node& node) {
  const toml::source_region& source = node.source();
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

void fail_at(const toml::node& node, std::string_view problem) {
  throw Error(fmt::format("{}: {}", location(node), problem));
}

const toml::table& as_table(const toml::node& node) {
  if (!node.is_table()) fail_at(node, "expected a table, such as { key = value }");
  return *node.as_table();
}

std::string as_string(const toml::node& node) {
  if (!node.is_string()) fail_at(node, "expected a string in quotes");
  return node.as_string()->get();
}

std::string as_source_text(const toml::node& node) {
  if (const auto* value = node.as_integer()) return fmt::to_string(value->get());
  if (const auto* value = node.as_boolean()) return value->get() ? "1" : "0";
  if (const auto* value = node.as_floating_point()) return fmt::format("{:#}", value->get());
  return as_string(node);
}

void require_known_keys(const toml::table& table, Names known) {
  for (const auto& entry : table) {
    located(entry.second, [&] { return index_of(known, entry.first.str(), "key"); });
  }
}

const toml::node& required(const toml::table& table, std::string_view key) {
  if (!table.contains(key)) fail_at(table, fmt::format("the key '{}' is missing", key));
  return *table.get(key);
}

const toml::table& table_at(const toml::table& table, std::string_view key) {
  static const toml::table kEmpty;
  return table.contains(key) ? as_table(*table.get(key)) : kEmpty;
}

std::string string_at(const toml::table& table, std::string_view key) {
  return table.contains(key) ? as_string(*table.get(key)) : "";
}

bool bool_at(const toml::table& table, std::string_view key, bool otherwise) {
  const toml::node* node = table.get(key);
  if (node != nullptr && !node->is_boolean()) fail_at(*node, "expected true or false");
  return table[key].value_or(otherwise);
}

std::vector<const toml::node*> list_at(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> elements;
  for (const toml::node& element : *node->as_array()) elements.push_back(&element);
  return elements;
}

size_t choice_at(const toml::table& table, std::string_view key, Names choices) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return 0;
  const std::string word = as_string(*node);
  return located(*node, [&] { return index_of(choices, word, key); });
}

void merge_into(toml::table& table, toml::table& overrides) {
  for (auto&& [key, value] : overrides) {
    if (auto* inner = table.get_as<toml::table>(key); inner != nullptr && value.is_table()) {
      merge_into(*inner, *value.as_table());
    } else {
      // Unlike a copy, a move keeps the place in the file.
      table.insert_or_assign(key, std::move(value));
    }
  }
}

}  // namespace ulpscope
