#include "ulpscope/gpu/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/form_name.h"
#include "ulpscope/gpu/forms/draw.h"
#include "ulpscope/gpu/forms/generator.h"
#include "ulpscope/gpu/kernel_file.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxKernelFileBytes = 1 << 20;

std::vector<Kernel> parse_embedded(std::string_view path, Operations operations) {
  const auto read = [](const fs::path& wanted) -> std::optional<std::string> {
    const auto found = gpu_files().find(wanted.lexically_normal().string());
    if (found == gpu_files().end()) return std::nullopt;
    return std::string(found->second);
  };
  std::vector<Kernel> kernels = parse_kernel_file(gpu_files().at(path), path, read, operations);
  for (Kernel& kernel : kernels) kernel.selector = kernel.name;
  return kernels;
}

// Every kernel of the file that `name` stands for, or none.
std::vector<Kernel> kernels_of(const std::string& name, Operations operations) {
  if (name == "clblast") return {clblast_kernel(find_operation(operations, "gemm"))};
  if (const std::string path = "kernels/" + name + ".toml"; gpu_files().contains(path)) {
    return parse_embedded(path, operations);
  }
  if (name.ends_with(".cl")) {
    throw Error(fmt::format(
        "{} is OpenCL source; write a kernel file for it with 'ulpscope init', and give that",
        name));
  }
  std::error_code ignored;
  if (!name.ends_with(".toml") && !fs::exists(name, ignored)) {
    if (is_form_name(name)) return {form_kernel(forms::parse_form(name), operations)};
    return {};
  }
  return parse_kernel_file(read_text(name, kMaxKernelFileBytes), name, read_from_disk, operations);
}

std::vector<Kernel> select(const std::string& selector, Operations operations) {
  std::vector<Kernel> kernels = kernels_of(selector, operations);
  if (const size_t colon = selector.rfind(':'); kernels.empty() && colon != std::string::npos) {
    kernels = kernels_of(selector.substr(0, colon), operations);
    std::erase_if(kernels, [&](const Kernel& kernel) { return kernel.selector != selector; });
  }
  if (kernels.empty()) {
    throw Error(fmt::format(
        "unknown kernel '{}'; give a .toml file, or a name from 'ulpscope list'", selector));
  }
  return kernels;
}

}  // namespace

std::vector<Kernel> builtin_kernels(Operations operations) {
  std::vector<Kernel> kernels;
  for (const auto& [path, text] : gpu_files()) {
    if (path.starts_with("kernels/") && path.ends_with(".toml")) {
      std::ranges::move(parse_embedded(path, operations), std::back_inserter(kernels));
    }
  }
  return kernels;
}

Kernel form_kernel(const forms::Form& form, Operations operations) {
  const forms::Files files = forms::generate(form);
  const auto read = [&](const fs::path&) { return files.source; };
  Kernel kernel = parse_kernel_file(files.toml, "form.toml", read, operations).front();
  kernel.name = kernel.selector = to_string(form);
  return kernel;
}

std::vector<Kernel> drawn_kernels(uint64_t seed, size_t count, Operations operations) {
  std::vector<Kernel> kernels;
  std::set<forms::Form> drawn;
  for (uint64_t number = 0; kernels.size() < count; ++number) {
    const auto [form, is_new] = drawn.insert(forms::draw(seed, number));
    if (is_new) kernels.push_back(form_kernel(*form, operations));
  }
  return kernels;
}

bool has_clblast() { return ULPSCOPE_HAS_CLBLAST != 0; }

Kernel clblast_kernel(Op op) {
  if (!has_clblast()) throw Error("this ulpscope was built without CLBlast");
  Kernel kernel = parse_embedded(fmt::format("clblast/{}.toml", name(op)), {op, 1}).front();
  kernel.name = kernel.selector = "clblast";
  kernel.source.clear();
  return kernel;
}

std::vector<Kernel> select_kernels(std::span<const std::string> selectors, Operations operations) {
  if (selectors.empty()) return builtin_kernels(operations);
  std::vector<Kernel> kernels;
  for (const std::string& selector : selectors) {
    for (Kernel& kernel : select(selector, operations)) {
      const auto same = std::ranges::find(kernels, kernel.name, &Kernel::name);
      if (same == kernels.end()) {
        kernels.push_back(std::move(kernel));
      } else if (same->hash != kernel.hash) {
        throw Error(fmt::format("{} and {} would both be reported as '{}'; rename one",
                                same->selector, kernel.selector, kernel.name));
      }
    }
  }
  return kernels;
}

}  // namespace ulpscope
