#include "ulpscope/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "ulpscope/base/error.h"

namespace ulpscope {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string replace_all(std::string_view text, char letter, std::string_view replacement) {
  return fmt::to_string(fmt::join(split(text, letter), replacement));
}

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

bool contains_ignoring_case(std::string_view text, std::string_view part) {
  const auto alike = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  return part.empty() ||
         std::search(text.begin(), text.end(), part.begin(), part.end(), alike) != text.end();
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text);
  }
  using Json = nlohmann::json;
  const auto valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace))
                         .get<std::string>();
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto byte = [&](size_t i) { return static_cast<unsigned char>(rest[i]); };
    size_t banned = 0;  // The length of a control character or noncharacter here.
    if ((byte(0) < 0x20 && byte(0) != '\n' && byte(0) != '\t') || byte(0) == 0x7F) banned = 1;
    if (byte(0) == 0xC2 && byte(1) < 0xA0) banned = 2;
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) banned = 3;
    if (byte(0) != '\r') result += banned != 0 ? "\uFFFD" : rest.substr(0, 1);
    rest.remove_prefix(std::max<size_t>(banned, 1));
  }
  return result;
}

size_t parse_count(const std::string& text, std::string_view option, size_t most) {
  const size_t count = parse_number<size_t>(text).value_or(0);
  if (count < 1 || count > most) {
    throw Error(fmt::format("bad {} '{}'; give a whole number from 1 to {}", option, text, most));
  }
  return count;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=/.,:@%").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return fmt::format("'{}'", replace_all(text, '\'', "'\\''"));
}

std::string fingerprint(std::string_view bytes) {
  return fingerprint(std::as_bytes(std::span(bytes)));
}

std::string fingerprint(std::span<const std::byte> bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace ulpscope
