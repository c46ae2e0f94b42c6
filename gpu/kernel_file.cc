#include "ulpscope/gpu/kernel_file.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <sstream>

#include "ulpscope/base/text.h"
#include "ulpscope/gpu/description.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxVariants = 64;
constexpr int kMaxExtends = 8;

// A path is relative to the file in which it stands.
fs::path path_at(const toml::node& node) {
  return fs::path(*node.source().path).parent_path() / as_string(node);
}

std::string read_at(const toml::node& node, const FileReader& read) {
  std::optional<std::string> text = read(path_at(node));
  if (!text) fail_at(node, fmt::format("there is no file {}", path_at(node).string()));
  return *std::move(text);
}

toml::table* find_variant(toml::table& file, std::string_view name) {
  for (size_t i = 0; toml::table* variant = file["variant"][i].as_table(); ++i) {
    if ((*variant)["name"] == name) return variant;
  }
  return nullptr;
}

// The file, laid over the one that it extends. Their variants merge by name.
toml::table load(std::string_view text, const fs::path& path, const FileReader& read,
                 int depth = 0) {
  toml::table file = parse_toml(text, path.string());
  std::set<std::string> names;
  for (const toml::node* variant : list_at(file, "variant")) {
    const toml::node& name = required(as_table(*variant), "name");
    if (!file["variant"].is_array() || as_table(*variant).contains("variant")) {
      fail_at(name, "write each variant as [[variant]], at the top level");
    }
    if (!names.insert(as_string(name)).second) fail_at(name, "another variant has this name");
    if (names.size() > kMaxVariants) {
      fail_at(name, fmt::format("more than {} variants", kMaxVariants));
    }
  }
  const toml::node* const parent = file.get("extends");
  if (parent == nullptr) return file;
  if (depth == kMaxExtends) {
    fail_at(*parent, fmt::format("more than {} files extend one another", kMaxExtends));
  }
  toml::table base = load(read_at(*parent, read), path_at(*parent), read, depth + 1);
  file.erase("extends");
  if (toml::array* const inherited = base["variant"].as_array()) {
    for (size_t i = 0; toml::table* variant = file["variant"][i].as_table(); ++i) {
      if (toml::table* const same = find_variant(base, string_at(*variant, "name"))) {
        merge_into(*same, *variant);
      } else {
        inherited->push_back(std::move(*variant));
      }
    }
    file.erase("variant");
  }
  merge_into(base, file);
  return base;
}

// Moves a variant's keys into the file, after those of the variant that it extends.
void apply_variant(toml::table& file, toml::table& variant) {
  variant.erase("name");  // So that it cannot be found again.
  if (const toml::node* const parent = variant.get("extends")) {
    toml::table* const extended = find_variant(file, as_string(*parent));
    if (extended == nullptr) fail_at(*parent, "there is no other variant of this name to extend");
    apply_variant(file, *extended);
    variant.erase("extends");
  }
  merge_into(file, variant);
}

Kernel read_kernel(toml::table file, const fs::path& path, const std::string& suffix,
                   const FileReader& read, Operations operations) {
  Kernel kernel{printable(path.stem().string() + suffix), path.string() + suffix};
  read_description(file, operations, kernel);
  const std::string defines = kernel.source;
  const auto whole_source = [&](const toml::node& source) {
    std::vector<fs::path> folders{path_at(source).parent_path()};
    for (const toml::node* entry : list_at(file, "include")) folders.push_back(path_at(*entry));
    return defines + inline_includes(path_at(source), read_at(source, read), folders, read);
  };
  kernel.source = whole_source(required(file, "source"));
  std::map<fs::path, std::string> labels;
  std::string others;
  for (size_t i = 0; i < kernel.launches.size(); ++i) {
    toml::table& launch =
        *(file["launch"].is_table() ? file["launch"] : file["launch"][i]).as_table();
    const toml::node* const source = launch.get("source");
    if (source == nullptr) continue;
    const auto [entry, is_new] =
        labels.try_emplace(path_at(*source), fmt::format("launch{}.cl", i + 1));
    const std::string& label = entry->second;
    if (is_new) others += kernel.other_sources[label] = whole_source(*source);
    kernel.launches[i].kernel.insert(0, label + ':');
    launch.insert_or_assign("source", label);
  }

  file.erase("variant");
  file.erase("include");
  file.insert_or_assign("source", "kernel.cl");
  std::ostringstream text;
  text << file << '\n';
  kernel.toml = text.str();
  kernel.hash = fingerprint(kernel.toml + kernel.source + others);
  return kernel;
}

}  // namespace

std::vector<Kernel> parse_kernel_file(std::string_view text, const fs::path& path,
                                      const FileReader& read, Operations operations) {
  std::vector<Kernel> kernels{read_kernel(load(text, path, read), path, "", read, operations)};
  // A copy of a table forgets its place in the file, so each variant starts from the text.
  for (size_t i = 0;; ++i) {
    toml::table file = load(text, path, read);
    toml::table* const variant = file["variant"][i].as_table();
    if (variant == nullptr) return kernels;
    const std::string suffix = ':' + string_at(*variant, "name");
    apply_variant(file, *variant);
    kernels.push_back(read_kernel(std::move(file), path, suffix, read, operations));
  }
}

}  // namespace ulpscope
