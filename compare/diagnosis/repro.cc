#include "ulpscope/compare/diagnosis/repro.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "ulpscope/base/file.h"
#include "ulpscope/base/form_name.h"
#include "ulpscope/base/text.h"
#include "ulpscope/compare/diagnosis/expectation.h"
#include "ulpscope/compare/verdict/verdict_text.h"
#include "ulpscope/reference/array_file.h"
#include "ulpscope/reference/quantised.h"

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

// Returns the options that read it again.
std::string save_operand(const fs::path& folder, std::string_view operand, const Tensor& tensor) {
  write_npy(folder / fmt::format("{}.npy", operand), tensor);
  std::string options =
      fmt::format(" --{0} {0}.npy --type {0}={1}", operand, name(stored_type(tensor.matrix())));
  if (!tensor.quantised) return options;
  const Quantised& own = *tensor.quantised;
  for (const auto& [field, values] : {std::pair{"scale", own.scales}, {"zero", own.zeros}}) {
    if (values.empty()) continue;
    write_npy(folder / fmt::format("{}.{}.npy", operand, field), values);
    options +=
        fmt::format(" --{1} {0}={0}.{1}.npy --type {0}.{1}={2}", operand, field, name(values.type));
  }
  if (own.form.constant_zero != 0) {
    options += fmt::format(" --zero {}={}", operand, own.form.constant_zero);
  }
  if (own.form.group != 0) options += fmt::format(" --group {}={}", operand, own.form.group);
  return options;
}

// Returns what the README says of it.
std::string save_program(const fs::path& folder, Subject& subject, const DeviceRecord& device,
                         const Trial& trial, const Result& diagnosed) {
  const Result& result = trial.result;
  Expectation expectation = expectation_of(subject, trial);
  expectation.title =
      fmt::format("{} {}\nFound on {} ({}, driver {}): {}", subject.name, result.test, device.name,
                  device.platform, device.driver_version,
                  first_line(is_failure(result.status) ? result.reason : diagnosed.reason));
  // A race needs many chances. A slow device does 20 million multiply-adds a second.
  const bool is_rare =
      !is_failure(result.status) || (result.verdict && result.verdict->rule == Rule::repeatability);
  expectation.runs = is_rare ? 200 : 2;
  expectation.seconds = 60 + size_t(double(expectation.runs) * work(result.named->sizes) / 2e7);
  const std::string program = subject.standalone(expectation);
  if (program.empty()) return "";
  write_file(folder / "repro.c", {program});
  return "With nothing but OpenCL:\n  cc repro.c -o repro -lOpenCL && ./repro\n";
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

void save_repro(const std::filesystem::path& parent, Subject& subject, const Run& run,
                const Trial& trial, const Result& diagnosed) {
  const Result& result = trial.result;
  // A reduced form is none of the run's kernels.
  const KernelRecord kernel = is_form_name(subject.name) ? KernelRecord{subject.name, subject.name}
                                                         : run.kernel(subject.name);
  const DeviceRecord device = run.device(subject.device);
  const std::filesystem::path folder =
      parent /
      (prefix_of(kernel) + fingerprint(kernel.hash + result.test + device.name).substr(0, 8));
  std::filesystem::create_directories(folder);
  const std::map<std::string, std::string> files = subject.files();
  for (const auto& [file, text] : files) write_file(folder / file, {text});
  std::string command =
      fmt::format("ulpscope run --kernel {} --case {}",
                  files.contains("kernel.toml") ? "kernel.toml" : subject.name, result.test);
  for (size_t i = 0; trial.problem && i < kMaxOperands; ++i) {
    const Tensor& tensor = trial.problem->operands.tensors[i];
    if (tensor.empty()) continue;
    const std::string options = save_operand(folder, subject.contract().op->operands[i], tensor);
    if (result.named->data == Data::given) command += options;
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
          "Found by ulpscope {}\n\n{}: {}\n{}{}\n\nTo run it again, in this folder:\n  {}\n{}\n"
          "The .npy files hold operands by their logical shape; launch.txt and kernel.toml say\n"
          "how they lie in memory. Floats that NumPy lacks are stored as their bits.\n",
          subject.name, result.test, device.name, device.platform, device.version,
          device.driver_version, version(), name(result.status), result.reason, elements,
          (diagnosed.trigger.empty() ? "" : "Trigger: " + diagnosed.trigger + '\n') +
              diagnosed.evidence,
          command, save_program(folder, subject, device, trial, diagnosed))});
}

}  // namespace ulpscope
