#include "ulpscope/gpu/limits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/memory_limit.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/base/sizes.h"
#include "ulpscope/base/text.h"

namespace ulpscope {
namespace {

std::string exceeded_by_memory(const Memory& memory, const Device& device) {
  if (memory.width > device.max_image_width || memory.height > device.max_image_height) {
    return fmt::format("is past the device's image limit of {}x{}", device.max_image_width,
                       device.max_image_height);
  }
  if (memory.device_bytes() + 2 * memory.guard > device.max_allocation) {
    return fmt::format("is past the device's allocation limit of {} MiB",
                       device.max_allocation >> 20);
  }
  return "";
}

bool is_as_required(const Launch& launch, const Signature& signature) {
  std::array<size_t, 3> local{1, 1, 1};
  std::ranges::copy(launch.local, local.begin());
  return signature.required_group_size[0] == 0 || local == signature.required_group_size;
}

bool takes_long(const LaunchSpec& launch) {
  return std::ranges::any_of(launch.arguments, [](const ArgumentSpec& argument) {
    return argument.kind == ArgumentKind::value && argument.type.bytes == 8;
  });
}

// `refused` says that the driver has turned this launch down for its size.
std::string exceeded_by_launch(const Job& job, const LaunchSpec& spec, const Launch& launch,
                               const Signature& signature, const Device& device, bool refused) {
  size_t local_bytes = signature.local_bytes;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    if (argument.kind == ArgumentKind::local && are_constant(spec.arguments[i].values)) {
      local_bytes += argument.number;
    }
    if (argument.as_image1d) {
      const Memory& memory = job.memories[argument.number];
      if (memory.device_bytes() >
          storage_bytes(memory.type, kTexelLanes) * device.max_image1d_width) {
        return fmt::format("{} is past the device's limit of {} texels in a 1-D image", memory.name,
                           device.max_image1d_width);
      }
    } else if (argument.kind == ArgumentKind::memory &&
               signature.parameters[i].space == AddressSpace::constant &&
               job.memories[argument.number].device_bytes() > device.constant_bytes) {
      return fmt::format("{} is past the device's limit of {} bytes of constant memory",
                         job.memories[argument.number].name, device.constant_bytes);
    }
  }
  // Drivers add a few bytes of their own to what a kernel declares, and run it all the same.
  if (local_bytes > device.local_bytes + (refused ? 0 : 256)) {
    return fmt::format("{} needs {} bytes of local memory, past the device's limit of {}",
                       launch.kernel, local_bytes, device.local_bytes);
  }
  // NVIDIA and ROCm run larger groups than they report, so limits count only after a refusal. The
  // same code also refuses a size that does not divide the global one, or is not the required one.
  if (!refused || !are_constant(spec.local) || !launch.is_whole_groups() ||
      !is_as_required(launch, signature)) {
    return "";
  }
  const size_t limit = std::min(signature.max_group_size, device.max_group_size);
  bool too_large = element_count(launch.local) > limit;
  for (size_t i = 0; i < launch.local.size() && i < device.max_group_sizes.size(); ++i) {
    too_large |= launch.local[i] > device.max_group_sizes[i];
  }
  if (too_large) {
    return fmt::format("local size {} is past the device's work-group limit of {} ({})",
                       fmt::join(launch.local, "x"), limit, fmt::join(device.max_group_sizes, "x"));
  }
  return "";
}

}  // namespace

std::string unsupported(const Kernel& kernel, const Device& device) {
  if (!device.matches(kernel.device)) {
    return fmt::format("the kernel is for '{}' devices", kernel.device);
  }
  for (const std::string& extension : kernel.extensions) {
    if (!device.has_extension(extension)) return "the device lacks " + extension;
  }
  if (device.max_image_width == 0 &&
      (std::ranges::any_of(kernel.contract.operands, &OperandSpec::image) ||
       std::ranges::any_of(kernel.contract.operands, &OperandSpec::image1d) ||
       std::ranges::any_of(kernel.scratch, &ScratchSpec::image1d))) {
    return "the device has no images";
  }
  if (!device.has_extension("cles_khr_int64") && std::ranges::any_of(kernel.launches, takes_long)) {
    return "the device lacks 64-bit integers";
  }
  return "";
}

std::string exceeded_limit(const Build& build) {
  if (build.code == kCompilerNotAvailable) return "the device has no compiler";
  // NVIDIA's words, and AMD's old and new.
  for (const std::string_view line : split(build.error, '\n')) {
    const auto has = [&](std::string_view words) { return line.find(words) != line.npos; };
    if (has("uses too much shared data") || has("local memory limit exceeded") ||
        (has("local memory (") && has(") exceeds limit"))) {
      return fmt::format("the kernel is past the device's limit on local memory: {}", trim(line));
    }
  }
  return "";
}

std::string exceeded_limit(const Kernel& kernel, const Build& build, const Device& device,
                           const Variables& variables, const Job& job, const Reply& refusal) {
  for (size_t i = 0; i < job.memories.size(); ++i) {
    const std::string limit = exceeded_by_memory(job.memories[i], device);
    if (!limit.empty()) return job.memories[i].name + ' ' + limit;
  }
  if (job.device_bytes() > device.global_bytes) {
    return fmt::format("the case is past the device's {} MiB of memory", device.global_bytes >> 20);
  }
  // A CPU's buffer costs only the pages that are touched. A GPU may pin all of them.
  if (device.shares_host_memory && device.kind != "cpu" &&
      job.device_bytes() > memory_limit() / 4) {
    return "the case would take over a quarter of the memory that the device shares with the host";
  }
  if (refusal.code == kImageFormatNotSupported) return "the device lacks the image format";

  const std::vector<const LaunchSpec*> specs = admitted_launches(kernel, variables);
  for (size_t l = 0; l < specs.size() && !build.signatures.empty(); ++l) {
    const Launch& launch = job.launches[l];
    const bool refused = refusal.launch == l && (refusal.code == kOutOfResources ||
                                                 refusal.code == kInvalidWorkGroupSize ||
                                                 refusal.code == kInvalidWorkItemSize);
    std::string limit = exceeded_by_launch(job, *specs[l], launch,
                                           build.signatures.at(launch.kernel), device, refused);
    if (!limit.empty()) return limit;
  }
  return "";
}

}  // namespace ulpscope
