// Reading TOML with messages that give the file and line.
#pragma once

#include <toml++/toml.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ulpscope/base/error.h"
#include "ulpscope/base/names.h"

namespace ulpscope {

toml::table parse_toml(std::string_view text, const std::string& path);

// In quotes, with escapes.
std::string toml_string(const std::string& text);

// "FILE:LINE"
std::string location(const toml::node& node);
[[noreturn]] void fail_at(const toml::node& node, std::string_view problem);

// These throw if the node is of another type.
const toml::table& as_table(const toml::node& node);
std::string as_string(const toml::node& node);
// A string as it is, or a number or boolean as C would spell it.
std::string as_source_text(const toml::node& node);

// Throws if the table has a key that is not listed.
void require_known_keys(const toml::table& table, Names known);
inline void require_known_keys(const toml::table& table,
                               std::initializer_list<std::string_view> known) {
  require_known_keys(table, Names(known));
}

const toml::node& required(const toml::table& table, std::string_view key);

// The table at `key`, or an empty one.
const toml::table& table_at(const toml::table& table, std::string_view key);
std::string string_at(const toml::table& table, std::string_view key);
bool bool_at(const toml::table& table, std::string_view key, bool otherwise);

// The elements of the array at `key`. A missing key is an empty list, a lone value a list of one.
std::vector<const toml::node*> list_at(const toml::table& table, std::string_view key);

// Calls `read`, and puts the node's place in front of any Error.
template <class Read>
auto located(const toml::node& node, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    fail_at(node, error.what());
  }
}

// The position in `choices` of the word at `key`, or 0 if there is none.
size_t choice_at(const toml::table& table, std::string_view key, Names choices);
inline size_t choice_at(const toml::table& table, std::string_view key,
                        std::initializer_list<std::string_view> choices) {
  return choice_at(table, key, Names(choices));
}
template <class Enum>
Enum enum_at(const toml::table& table, std::string_view key) {
  return static_cast<Enum>(choice_at(table, key, names_of(Enum{})));
}

// Moves `overrides` into `table`. Tables merge key by key; other values replace.
void merge_into(toml::table& table, toml::table& overrides);

}  // namespace ulpscope
