#include "ulpscope/gpu/job_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ulpscope {
namespace {

std::string describe(const Job& job, const Argument& argument) {
  switch (argument.kind) {
    case ArgumentKind::memory:
      return job.memories[argument.number].name;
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

}  // namespace

std::string refusal(const Job& job, const Reply& reply, const std::string& driver_output) {
  std::string text = reply.error;
  if (reply.launch != kNoLaunch) {
    const Launch& launch = job.launches[reply.launch];
    text += fmt::format(
        " for {} with global size {} and local size {}", launch.kernel,
        fmt::join(launch.global, "x"),
        launch.local.empty() ? "unset" : fmt::format("{}", fmt::join(launch.local, "x")));
    if (!launch.is_whole_groups()) {
      text += "; round the global size up with roundup(), or rule such sizes out with requires";
    }
  }
  return driver_output.empty() ? text : text + "\nthe driver printed: " + driver_output;
}

std::string describe(const Kernel& kernel, const Job& job) {
  std::string text = fmt::format("build options: -cl-kernel-arg-info {}\n", kernel.options);
  for (size_t i = 0; i < job.memories.size(); ++i) {
    const Memory& memory = job.memories[i];
    if (!kernel.contract.uses(i)) continue;
    text += fmt::format("{}: {} {}\n", memory.name, name(memory.type),
                        memory.is_image()
                            ? fmt::format("RGBA image of {}x{}", memory.width, memory.height)
                            : fmt::format("buffer of {} bytes", memory.device_bytes()));
  }
  for (const Launch& launch : job.launches) {
    text += fmt::format("\nlaunch {}, global [{}], local [{}]\n", launch.kernel,
                        fmt::join(launch.global, ", "), fmt::join(launch.local, ", "));
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      text += fmt::format("  argument {}: {}\n", i, describe(job, launch.arguments[i]));
    }
  }
  return text;
}

}  // namespace ulpscope
