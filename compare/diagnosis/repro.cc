#include "ulpscope/compare/diagnosis/repro.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/gpu/binding.h"
#include "ulpscope/reference/array_file.h"

namespace ulpscope {
namespace {

std::string describe(const Kernel& kernel, const Argument& argument) {
  switch (argument.kind) {
    case ArgumentKind::memory:
      return memory_name(kernel, argument.number);
    case ArgumentKind::local:
      return fmt::format("{} bytes of local memory", argument.number);
    case ArgumentKind::null:
      return "a null buffer";
    case ArgumentKind::sampler:
      return "a sampler: unnormalised, clamp, nearest";
    default:
      return fmt::format("{} bytes, 0x{:02x}", argument.bytes.size(),
                         fmt::join(argument.bytes.rbegin(), argument.bytes.rend(), ""));
  }
}

std::string describe(const Kernel& kernel, const Job& job) {
  std::string text = fmt::format("build options: -cl-kernel-arg-info {}\n", kernel.options);
  for (size_t i = 0; i < job.memories.size(); ++i) {
    const Memory& memory = job.memories[i];
    if (!kernel.uses(i)) continue;
    text += fmt::format("{}: {} {}\n", memory_name(kernel, i), name(memory.type),
                        memory.is_image()
                            ? fmt::format("RGBA image of {}x{}", memory.width, memory.height)
                            : fmt::format("buffer of {} bytes", memory.bytes));
  }
  for (const Launch& launch : job.launches) {
    text += fmt::format("\nlaunch {}, global [{}], local [{}]\n", launch.kernel,
                        fmt::join(launch.global, ", "), fmt::join(launch.local, ", "));
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      text += fmt::format("  argument {}: {}\n", i, describe(kernel, launch.arguments[i]));
    }
  }
  return text;
}

}  // namespace

void save_repro(const std::filesystem::path& parent, const Kernel& kernel, const Device& device,
                const Trial& trial, const Result& diagnosed) {
  const Result& result = trial.result;
  std::string label = kernel.name.substr(0, 100);
  std::ranges::replace_if(
      label, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const std::filesystem::path folder =
      parent / (label + '-' + fingerprint(kernel.hash + result.test + device.name).substr(0, 8));
  std::filesystem::create_directories(folder);
  if (!kernel.clblast) {
    write_file(folder / "kernel.toml", {kernel.toml});
    write_file(folder / "kernel.cl", {kernel.source});
  }
  write_file(folder / "launch.txt", {describe(kernel, trial.job)});

  std::string command = fmt::format("ulpscope run --kernel {} --case {}",
                                    kernel.clblast ? "clblast" : "kernel.toml", result.test);
  for (size_t i = 0; trial.problem && i < kernel.operands.size(); ++i) {
    const Tensor& tensor = trial.problem->operands.tensors[i];
    if (tensor.empty()) continue;
    const std::string operand = memory_name(kernel, i);
    write_npy(folder / (operand + ".npy"), tensor);
    if (parse_case(result.test).data != Data::given) continue;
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
