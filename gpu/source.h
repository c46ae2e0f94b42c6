// OpenCL C source with its headers put in place. The driver then sees one self-contained text, so a
// changed header always changes the kernel's hash and misses the driver's cache.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ulpscope {

// A file's text, or nothing if there is no such file.
using FileReader = std::function<std::optional<std::string>(const std::filesystem::path&)>;

constexpr size_t kMaxSourceBytes = 16 << 20;

std::optional<std::string> read_from_disk(const std::filesystem::path& path);

// `#include` looks beside the including file and then in `folders`. One that is not found stays,
// for the driver to resolve or refuse. `#line` keeps the driver's messages pointing at the right
// place.
std::string inline_includes(const std::filesystem::path& path, const std::string& text,
                            const std::vector<std::filesystem::path>& folders,
                            const FileReader& read);

// The text of a line of one of the files that `inline_includes` joined, trimmed. Empty if there is
// no such line.
std::string_view source_line(std::string_view source, std::string_view file, size_t number);

// "#define NAME VALUE", on one line.
std::string define_line(std::string_view name, std::string_view value);

// Whether `word` stands in the text as a whole name.
bool has_word(std::string_view text, std::string_view word);

// The same text with each comment turned into spaces.
std::string blank_comments(std::string text);

}  // namespace ulpscope
