#include "ulpscope/gpu/binding.h"

#include <fmt/format.h>

#include <algorithm>

#include "ulpscope/base/error.h"
#include "ulpscope/base/sizes.h"

namespace ulpscope {
namespace {

constexpr size_t kLanes = 4;
constexpr int64_t kMaxCount = int64_t{1} << 48;

size_t texels(size_t elements) { return ceil_div(elements, kLanes); }

Shape shape_of(const Kernel& kernel, const Variables& variables, size_t operand) {
  Sizes sizes;
  std::copy_n(variables.begin(), sizes.size(), sizes.begin());
  return operand_shape(kernel.op, sizes, operand);
}

size_t evaluate_from(int64_t least, const Expression& expression, const Variables& variables) {
  const int64_t value = expression.evaluate(variables);
  if (value < least || value > kMaxCount) {
    expression.fail(fmt::format("the value {} is not between {} and 2^48", value, least));
  }
  return value;
}

// A placement but for its tables, which take time to fill.
Placement outline(const Kernel& kernel, const Variables& variables, size_t operand) {
  const OperandSpec& spec = kernel.operands[operand];
  const Shape shape = shape_of(kernel, variables, operand);
  Placement p{element_count(shape) / shape.back(), shape.back()};
  const size_t lines = spec.column_major ? p.cols : p.rows;
  size_t stride = variables[stride_slot(operand)];
  p.first = variables[offset_slot(operand)];
  if (spec.image) {
    const bool is_tensor = kernel.op == Op::expand;
    p.width = is_tensor ? texels(shape[1]) * shape[3] : texels(stride);
    p.height = is_tensor ? shape[0] * shape[2] : lines;
    stride = p.width * kLanes;
  }
  p.row_stride = spec.column_major ? 1 : stride;
  p.col_stride = spec.column_major ? stride : 1;
  p.count = p.first + (!spec.blocked.empty() ? evaluate_from(1, spec.blocked[1], variables)
                       : spec.image          ? p.height * stride
                                             : lines * stride);
  return p;
}

Memory guarded(Memory memory, size_t count, const Device& device) {
  // A buffer cannot be empty.
  memory.bytes = storage_bytes(memory.type, std::max<size_t>(count, 1));
  if (!memory.is_image() && !device.checks_accesses()) {
    const size_t unit = std::max<size_t>(4096, device.alignment);
    memory.guard = std::clamp<size_t>(memory.bytes / unit, 1, 16) * unit;
  }
  return memory;
}

std::vector<const LaunchSpec*> admitted(const Kernel& kernel, const Variables& variables) {
  std::vector<const LaunchSpec*> launches;
  for (const LaunchSpec& launch : kernel.launches) {
    if (launch.when.evaluate(variables) != 0) launches.push_back(&launch);
  }
  if (launches.empty()) {
    kernel.launches[0].when.fail("no launch admits this case; add one, or rule it out in requires");
  }
  return launches;
}

Parameter parameter_of(const Build& build, const std::string& kernel, size_t i) {
  const auto found = build.signatures.find(kernel);
  return found == build.signatures.end() ? Parameter{} : found->second.parameters.at(i);
}

std::string exceeded_by_memory(const Memory& memory, const Device& device) {
  if (memory.width > device.max_image_width || memory.height > device.max_image_height) {
    return fmt::format("is past the device's image limit of {}x{}", device.max_image_width,
                       device.max_image_height);
  }
  if (memory.guarded_bytes() > device.max_allocation) {
    return fmt::format("is past the device's allocation limit of {} MiB",
                       device.max_allocation >> 20);
  }
  return "";
}

}  // namespace

int64_t packed_stride(const Kernel& kernel, const Sizes& sizes, size_t operand) {
  const Shape shape = operand_shape(kernel.op, sizes, operand);
  return kernel.operands[operand].column_major ? element_count(shape) / shape.back() : shape.back();
}

Placement place(const Kernel& kernel, const Variables& variables, size_t operand) {
  const OperandSpec& spec = kernel.operands[operand];
  Placement p = outline(kernel, variables, operand);
  if (spec.image && kernel.op == Op::expand) {
    const Shape shape = shape_of(kernel, variables, operand);
    const size_t channels = shape[1], height = shape[2];
    for (size_t row = 0; row < p.rows; ++row) {
      const size_t n = row / height / channels, c = row / height % channels, h = row % height;
      p.row_starts.push_back((n * height + h) * p.row_stride + c / kLanes * p.cols * kLanes +
                             c % kLanes);
    }
    p.col_stride = kLanes;
  } else if (!spec.blocked.empty()) {
    const Expression& index = spec.blocked[0];
    std::vector<bool> used(p.count - p.first);
    Variables at = variables;
    for (size_t i = 0; i < p.rows * p.cols; ++i) {
      at[kRowSlot] = i / p.cols;
      at[kColSlot] = i % p.cols;
      const size_t position = evaluate_from(0, index, at);
      if (position >= used.size() || used[position]) {
        index.fail(fmt::format("row {}, col {} gives {}, which is {}", i / p.cols, i % p.cols,
                               position,
                               position < used.size() ? "taken already" : "not below the count"));
      }
      used[position] = true;
      p.positions.push_back(p.first + position);
    }
  }
  return p;
}

Program program_of(const Kernel& kernel) {
  return kernel.clblast ? Program{} : Program{kernel.source, kernel.options};
}

std::string unsupported(const Kernel& kernel, const Device& device) {
  if (!device.matches(kernel.device)) {
    return fmt::format("the kernel is for '{}' devices", kernel.device);
  }
  for (const std::string& extension : kernel.extensions) {
    if (!device.has_extension(extension)) return "the device lacks " + extension;
  }
  if (device.max_image_width == 0 && std::ranges::any_of(kernel.operands, &OperandSpec::image)) {
    return "the device has no images";
  }
  return "";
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
                    evaluate_from(0, spec.count, variables), device));
  }
  for (const LaunchSpec* spec : admitted(kernel, variables)) {
    Launch& launch = job.launches.emplace_back(Launch{spec->kernel});
    for (size_t i = 0; i < spec->arguments.size(); ++i) {
      launch.arguments.push_back(evaluate(spec->arguments[i], parameter_of(build, spec->kernel, i),
                                          variables, alpha, beta));
    }
    for (const Expression& e : spec->global)
      launch.global.push_back(evaluate_from(0, e, variables));
    for (const Expression& e : spec->local) launch.local.push_back(evaluate_from(1, e, variables));
  }
  return job;
}

std::string exceeded_limit(const Kernel& kernel, const Build& build, const Device& device,
                           const Variables& variables, const Job& job, const Reply& refusal) {
  for (size_t i = 0; i < job.memories.size(); ++i) {
    const std::string limit = exceeded_by_memory(job.memories[i], device);
    if (!limit.empty()) return memory_name(kernel, i) + ' ' + limit;
  }
  if (job.arena_bytes() / 2 > device.global_bytes) {
    return fmt::format("the case is past the device's {} MiB of memory", device.global_bytes >> 20);
  }
  if (refusal.code == kImageFormatNotSupported) return "the device lacks the image format";
  if (kernel.clblast) return "";

  const std::vector<const LaunchSpec*> specs = admitted(kernel, variables);
  for (size_t l = 0; l < specs.size(); ++l) {
    const Launch& launch = job.launches[l];
    const Signature& signature = build.signatures.at(launch.kernel);
    size_t local_bytes = signature.local_bytes;
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      const Argument& argument = launch.arguments[i];
      if (argument.kind == ArgumentKind::local && are_constant(specs[l]->arguments[i].values)) {
        local_bytes += argument.number;
      }
      if (argument.kind == ArgumentKind::memory &&
          signature.parameters[i].space == AddressSpace::constant &&
          job.memories[argument.number].bytes > device.constant_bytes) {
        return fmt::format("{} is past the device's limit of {} bytes of constant memory",
                           memory_name(kernel, argument.number), device.constant_bytes);
      }
    }
    // Drivers add a few bytes of their own to what a kernel declares, and run it all the same.
    const bool refused = refusal.launch == l &&
                         (refusal.code == kOutOfResources || refusal.code == kInvalidWorkGroupSize);
    if (local_bytes > device.local_bytes + (refused ? 0 : 256)) {
      return fmt::format("{} needs {} bytes of local memory, past the device's limit of {}",
                         launch.kernel, local_bytes, device.local_bytes);
    }
    if (!are_constant(specs[l]->local)) continue;
    // A driver's limit for one kernel may be too modest, so it counts only after a refusal.
    const size_t limit = refused ? signature.max_group_size : device.max_group_size;
    bool too_large = element_count(launch.local) > limit;
    for (size_t i = 0; i < launch.local.size() && i < device.max_group_sizes.size(); ++i) {
      too_large |= launch.local[i] > device.max_group_sizes[i];
    }
    if (too_large) {
      return fmt::format("local size {} is past the device's work-group limit of {} ({})",
                         fmt::join(launch.local, "x"), limit,
                         fmt::join(device.max_group_sizes, "x"));
    }
  }
  return "";
}

std::string memory_name(const Kernel& kernel, size_t memory) {
  const Names names = operand_names(kernel.op);
  return memory < names.size() ? std::string(names[memory])
                               : kernel.scratch[memory - names.size()].name;
}

}  // namespace ulpscope
