#include "ulpscope/compare/diagnosis/repro.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/reference/array_file.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

// How the names of a kernel's folders start.
std::string prefix_of(const KernelRecord& kernel) {
  std::string label = kernel.name.substr(0, 100);
  std::ranges::replace_if(
      label, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return label + '-';
}

}  // namespace

void prepare_repro_folder(const fs::path& parent, const Run& run) {
  fs::create_directories(parent);
  require_writable(parent / ".ulpscope");
  for (const fs::path& folder : fs::directory_iterator(parent)) {
    const std::string name = folder.filename();
    const auto is_for = [&](const KernelRecord& kernel) {
      return name.starts_with(prefix_of(kernel)) && name.size() == prefix_of(kernel).size() + 8;
    };
    if (!fs::is_directory(folder) || std::ranges::none_of(run.kernels, is_for)) continue;
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (!fs::is_directory(file)) require_writable(file);
    }
  }
}

void save_repro(const std::filesystem::path& parent, const Subject& subject, const Run& run,
                const Trial& trial, const Result& diagnosed) {
  const Result& result = trial.result;
  const KernelRecord kernel = run.kernel(subject.name);
  const DeviceRecord device = run.device(subject.device);
  const std::filesystem::path folder =
      parent /
      (prefix_of(kernel) + fingerprint(kernel.hash + result.test + device.name).substr(0, 8));
  std::filesystem::create_directories(folder);
  const std::map<std::string, std::string> files = subject.files();
  for (const auto& [file, text] : files) write_file(folder / file, {text});
  std::string command =
      fmt::format("ulpscope run --kernel {} --case {}",
                  files.contains("kernel.toml") ? "kernel.toml" : kernel.name, result.test);
  for (size_t i = 0; trial.problem && i < kMaxOperands; ++i) {
    const Tensor& tensor = trial.problem->operands.tensors[i];
    if (tensor.empty()) continue;
    const std::string operand(subject.contract().op->operands[i]);
    write_npy(folder / (operand + ".npy"), tensor);
    if (result.named->data != Data::given) continue;
    command += fmt::format(" --{0} {0}.npy --type {0}={1}", operand, name(tensor.type));
  }
  if (trial.problem) write_npy(folder / "expected.npy", trial.problem->expected);
  if (!trial.got.empty()) write_npy(folder / "got.npy", trial.got);

  std::string elements;
  if (result.verdict) {
    for (const std::string& line : element_lines(*result.verdict)) elements += "  " + line + '\n';
  }
  write_file(
      folder / "README.txt",
      {fmt::format(
          "Kernel:  {}\nCase:    {}\nDevice:  {} ({}, {})\nDriver:  {}\n"
          "Found by ulpscope {}\n\n{}: {}\n{}{}\n\nTo run it again, in this folder:\n  {}\n\n"
          "The .npy files hold operands by their logical shape; launch.txt and kernel.toml say\n"
          "how they lie in memory. f16alt and bf16 are stored as their bits, in uint16.\n",
          kernel.name, result.test, device.name, device.platform, device.version,
          device.driver_version, version(), name(result.status), result.reason, elements,
          diagnosed.evidence, command)});
}

}  // namespace ulpscope
