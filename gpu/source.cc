#include "ulpscope/gpu/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

// What follows `#` on a preprocessor line, or nothing.
std::string_view directive_of(std::string_view line) {
  line = trim(line);
  return line.starts_with('#') ? trim(line.substr(1)) : "";
}

std::string_view included_name(std::string_view directive) {
  constexpr std::string_view kInclude = "include";
  if (!directive.starts_with(kInclude)) return "";
  const std::string_view quoted = trim(directive.substr(kInclude.size()));
  if (!quoted.starts_with('"') && !quoted.starts_with('<')) return "";
  return quoted.substr(1, quoted.find_first_of("\">", 1) - 1);
}

class Inliner {
 public:
  Inliner(const std::vector<fs::path>& folders, const FileReader& read)
      : folders_(folders), read_(read) {}

  void append(const fs::path& path, const std::string& text) {
    constexpr size_t kMaxDepth = 64;
    if (open_.size() == kMaxDepth || output_.size() + text.size() > kMaxSourceBytes) {
      throw Error(fmt::format("{}: includes nest more than {} deep or pass {} MiB", path.string(),
                              kMaxDepth, kMaxSourceBytes >> 20));
    }
    open_.push_back(path.lexically_normal());
    std::string label = printable(path.filename().string());
    std::ranges::replace_if(
        label, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
    const auto mark_line = [&](size_t n) { output_ += fmt::format("#line {} \"{}\"\n", n, label); };

    const std::string code = blank_comments(text);
    const auto lines = split(text, '\n');
    const auto code_lines = split(code, '\n');
    bool once = false, included = false;
    mark_line(1);
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::string_view directive = directive_of(code_lines[i]);
      if (directive.starts_with("pragma") && trim(directive.substr(6)) == "once" && !once) {
        const size_t guard = guards_.try_emplace(open_.back(), guards_.size()).first->second;
        output_ += fmt::format("#ifndef ULPSCOPE_ONCE_{0}\n#define ULPSCOPE_ONCE_{0}\n", guard);
        once = true;
      } else if (include(path.parent_path(), included_name(directive))) {
        included = true;
      } else {
        output_.append(lines[i]).push_back('\n');
        // The marks inside a branch that is not taken have no effect, so repeat them after it.
        const bool ends_branch = directive.starts_with("el") || directive.starts_with("endif");
        if (included && ends_branch && !directive.ends_with('\\')) mark_line(i + 2);
        continue;
      }
      // A comment may start on the line that was replaced and go on below it.
      mark_line(i + 1);
      output_.append(lines[i].substr(code_lines[i].find_last_not_of(" \t") + 1)).push_back('\n');
    }
    if (once) output_ += "#endif\n";
    open_.pop_back();
  }

  std::string take() { return std::move(output_); }

 private:
  bool include(const fs::path& beside, std::string_view name) {
    if (name.empty()) return false;
    for (size_t i = 0; i <= folders_.size(); ++i) {
      const fs::path path = (i == 0 ? beside : folders_[i - 1]) / name;
      // A header that is being read is already past its guard.
      if (std::ranges::count(open_, path.lexically_normal()) != 0) return true;
      if (const auto text = read_(path)) {
        append(path, *text);
        return true;
      }
    }
    return false;
  }

  const std::vector<fs::path>& folders_;
  const FileReader& read_;
  std::vector<fs::path> open_;
  std::map<fs::path, size_t> guards_;
  std::string output_;
};

}  // namespace

std::optional<std::string> read_from_disk(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  return read_text(path, kMaxSourceBytes);
}

std::string inline_includes(const fs::path& path, const std::string& text,
                            const std::vector<fs::path>& folders, const FileReader& read) {
  Inliner inliner(folders, read);
  inliner.append(path, text);
  return inliner.take();
}

std::string_view source_line(std::string_view source, std::string_view file, size_t number) {
  const std::string label = fmt::format("\"{}\"", file);
  std::string_view found;
  size_t next = 0;  // The number of the next line, or zero in another file.
  for (const std::string_view line : split(source, '\n')) {
    if (line.starts_with("#line ")) {
      next = line.ends_with(label) ? parse_number<size_t>(split(line, ' ')[1]).value_or(0) : 0;
    } else if (next != 0 && next++ == number && found.empty()) {
      found = trim(line);
    }
  }
  return found;
}

std::string define_line(std::string_view name, std::string_view value) {
  return fmt::format("#define {} {}\n", name, replace_all(value, '\n', " "));
}

bool has_word(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    const bool starts = at == 0 || !is_name_letter(text[at - 1]);
    if (starts && (end == text.size() || !is_name_letter(text[end]))) return true;
  }
  return false;
}

std::string blank_comments(std::string text) {
  for (size_t i = 0; i < text.size();) {
    size_t end = i + 1;
    if (text[i] == '"' || text[i] == '\'') {
      while (end < text.size() && text[end] != text[i] && text[end] != '\n') {
        end += text[end] == '\\' ? 2 : 1;
      }
      ++end;
    } else if (text[i] == '/' && (text[end] == '/' || text[end] == '*')) {
      const bool block = text[end] == '*';
      end = std::min(text.find(block ? "*/" : "\n", i + 2), text.size() - (block ? 2 : 0));
      end += block ? 2 : 0;
      std::replace_if(
          &text[i], &text[end], [](char c) { return c != '\n'; }, ' ');
    }
    i = end;
  }
  return text;
}

}  // namespace ulpscope
