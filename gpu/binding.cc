#include "ulpscope/gpu/binding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/gpu/placement.h"

namespace ulpscope {
namespace {

Memory guarded(Memory memory, size_t count, const Device& device) {
  // A buffer cannot be empty.
  memory.bytes = storage_bytes(memory.type, std::max<size_t>(count, 1));
  if (!memory.is_image() && !device.checks_accesses()) {
    const size_t unit = std::max<size_t>(4096, device.alignment);
    memory.guard = std::clamp<size_t>(memory.bytes / unit, 1, 16) * unit;
  }
  return memory;
}

Parameter parameter_of(const Build& build, const std::string& kernel, size_t i) {
  const auto found = build.signatures.find(kernel);
  return found == build.signatures.end() ? Parameter{} : found->second.parameters.at(i);
}

}  // namespace

Program program_of(const Kernel& kernel) {
  return kernel.clblast ? Program{} : Program{kernel.source, kernel.options};
}

void require_fit(const Kernel& kernel, const Build& build) {
  if (kernel.clblast) return;
  std::vector<bool> passed(kernel.operands.size());
  for (const LaunchSpec& launch : kernel.launches) {
    const auto found = build.signatures.find(launch.kernel);
    std::vector<std::string> words;
    if (found == build.signatures.end()) {
      for (const auto& entry : build.signatures) words.push_back(entry.first);
      throw Error(fmt::format("{}: the source has no kernel '{}'; it has: {}", launch.where,
                              launch.kernel, fmt::join(words, ", ")));
    }
    const std::vector<Parameter>& parameters = found->second.parameters;
    if (parameters.size() != launch.arguments.size()) {
      for (const Parameter& p : parameters) words.push_back(p.type + ' ' + p.name);
      throw Error(fmt::format("{}: args has {} arguments, but the kernel takes {}: {}({})",
                              launch.where, launch.arguments.size(), parameters.size(),
                              launch.kernel, fmt::join(words, ", ")));
    }
    for (size_t i = 0; i < parameters.size(); ++i) {
      const ArgumentSpec& argument = launch.arguments[i];
      const bool is_operand =
          argument.kind == ArgumentKind::memory && argument.memory < kernel.operands.size();
      require_fit(argument, is_operand && kernel.operands[argument.memory].image,
                  kernel.claim.accumulate == Accumulate::i32, parameters[i]);
      if (is_operand) passed[argument.memory] = true;
    }
  }
  for (size_t i = 0; i < passed.size(); ++i) {
    if (passed[i] || !kernel.uses(i)) continue;
    throw Error(
        fmt::format("{}: no launch is given {}", kernel.launches[0].where, memory_name(kernel, i)));
  }
}

std::vector<const LaunchSpec*> admitted_launches(const Kernel& kernel, const Variables& variables) {
  std::vector<const LaunchSpec*> launches;
  for (const LaunchSpec& launch : kernel.launches) {
    if (launch.when.evaluate(variables) != 0) launches.push_back(&launch);
  }
  if (launches.empty()) {
    kernel.launches[0].when.fail("no launch admits this case; add one, or rule it out in requires");
  }
  return launches;
}

Job make_job(const Kernel& kernel, const Build& build, const Device& device,
             const Variables& variables, float alpha, float beta) {
  Job job;
  for (size_t i = 0; i < kernel.operands.size(); ++i) {
    const Placement p = kernel.uses(i) ? outline(kernel, variables, i) : Placement{};
    const bool is_output = i + 1 == kernel.operands.size();
    job.add(guarded({.type = kernel.operands[i].type,
                     .width = p.width,
                     .height = p.height,
                     .input = kernel.uses(i) && (!is_output || beta != 0),
                     .output = is_output,
                     .zeroed = kernel.operands[i].zero_init},
                    p.count, device));
  }
  for (const ScratchSpec& spec : kernel.scratch) {
    job.add(guarded({.type = spec.type, .zeroed = spec.zero_init},
                    spec.count.size_from(0, variables), device));
  }
  for (const LaunchSpec* spec : admitted_launches(kernel, variables)) {
    Launch& launch = job.launches.emplace_back(Launch{spec->kernel});
    for (size_t i = 0; i < spec->arguments.size(); ++i) {
      launch.arguments.push_back(evaluate(spec->arguments[i], parameter_of(build, spec->kernel, i),
                                          variables, alpha, beta));
    }
    for (const Expression& e : spec->global) {
      launch.global.push_back(e.size_from(0, variables));
    }
    for (const Expression& e : spec->local) launch.local.push_back(e.size_from(1, variables));
  }
  return job;
}

std::string memory_name(const Kernel& kernel, size_t memory) {
  const Names names = operand_names(kernel.op);
  return memory < names.size() ? std::string(names[memory])
                               : kernel.scratch[memory - names.size()].name;
}

}  // namespace ulpscope
