#include "ulpscope/gpu/binding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/base/placement.h"
#include "ulpscope/gpu/source.h"

namespace ulpscope {
namespace {

Storage storage_of(const Kernel& kernel, const ArgumentSpec& argument) {
  const Contract& contract = kernel.contract;
  const size_t i = argument.memory;
  if (argument.kind != ArgumentKind::memory) return Storage::buffer;
  const size_t buffers = contract.buffers();
  if (i < buffers && contract.spec(i).image) return Storage::image;
  return (i < buffers ? contract.spec(i).image1d : kernel.scratch[i - buffers].image1d)
             ? Storage::image1d
             : Storage::buffer;
}

Parameter parameter_of(const Build& build, const std::string& kernel, size_t i) {
  const auto found = build.signatures.find(kernel);
  return found == build.signatures.end() ? Parameter{} : found->second.parameters.at(i);
}

}  // namespace

Program program_for(const Kernel& kernel, const Variables& variables) {
  Program program{kernel.source, kernel.options, kernel.other_sources};
  for (const ComputedDefine& macro : kernel.computed_defines) {
    const int64_t value = macro.value.evaluate(variables);
    if (macro.is_switch && value == 0) continue;
    const std::string line = define_line(macro.name, macro.is_switch ? "1" : fmt::to_string(value));
    program.source.insert(0, line);
    for (auto& [label, source] : program.other_sources) source.insert(0, line);
  }
  return program;
}

void require_fit(const Kernel& kernel, const Build& build) {
  const Contract& contract = kernel.contract;
  std::vector<bool> passed(contract.buffers());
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
          argument.kind == ArgumentKind::memory && argument.memory < contract.buffers();
      require_fit(argument, storage_of(kernel, argument),
                  contract.claim.accumulate == Accumulate::i32, parameters[i]);
      if (is_operand) passed[argument.memory] = true;
    }
  }
  for (size_t i = 0; i < passed.size(); ++i) {
    // Without the whole blocks, every field is needed.
    const Field* const field = contract.field(i);
    const bool is_needed =
        contract.stages(i) || (field != nullptr && !contract.stages(field->operand));
    if (passed[i] || !is_needed) continue;
    throw Error(fmt::format("{}: no launch is given {}", kernel.launches[0].where,
                            contract.buffer_name(i)));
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
  const size_t guard_unit = device.checks_accesses() ? 0 : std::max(kGuardUnit, device.alignment);
  Job job{operand_memories(kernel.contract, variables, beta, guard_unit)};
  for (const ScratchSpec& spec : kernel.scratch) {
    job.add({.type = spec.type, .zeroed = spec.zero_init, .name = spec.name},
            round_up(std::max<size_t>(spec.count.size_from(0, variables), 1),
                     spec.image1d ? kTexelLanes : 1),
            spec.image1d ? 0 : guard_unit);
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

}  // namespace ulpscope
