// Small pieces of text handling.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ulpscope {

std::string_view trim(std::string_view text);

// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view first_line(std::string_view text);

std::string replace_all(std::string_view text, char letter, std::string_view replacement);

// Whether a letter may be part of a name in C.
bool is_name_letter(unsigned char letter);

bool contains_ignoring_case(std::string_view text, std::string_view part);

// Valid UTF-8 with no control characters but tab and line feed: safe in a terminal and in XML.
std::string printable(std::string_view text);

// One word for a POSIX shell, quoted only if it needs to be.
std::string shell_word(std::string_view text);

// 16 hex digits that change when the bytes do. Not for security.
std::string fingerprint(std::string_view bytes);
std::string fingerprint(std::span<const std::byte> bytes);

// The number that all of `text` spells.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Throws an Error that names the option unless `text` is a whole number from 1 to `most`.
size_t parse_count(const std::string& text, std::string_view option, size_t most);

}  // namespace ulpscope
