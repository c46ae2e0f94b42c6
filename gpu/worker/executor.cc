#include "ulpscope/gpu/worker/executor.h"

#include <malloc.h>

#include <algorithm>

#include "ulpscope/base/placement.h"
#include "ulpscope/base/stopwatch.h"
#include "ulpscope/gpu/worker/clblast.h"
#include "ulpscope/gpu/worker/query.h"
#include "ulpscope/gpu/worker/typedefs.h"

namespace ulpscope {
namespace {

cl_channel_type channel_type(Type type) {
  if (type == Type::f32) return CL_FLOAT;
  if (type == Type::f16) return CL_HALF_FLOAT;
  if (type == Type::i32) return CL_SIGNED_INT32;
  if (type == Type::u32) return CL_UNSIGNED_INT32;
  if (type == Type::i8) return CL_SIGNED_INT8;
  return bit_width(type) == 16 ? CL_UNSIGNED_INT16 : CL_UNSIGNED_INT8;
}

cl::NDRange range(const std::vector<size_t>& sizes) {
  if (sizes.empty()) return cl::NullRange;
  if (sizes.size() == 1) return {sizes[0]};
  if (sizes.size() == 2) return {sizes[0], sizes[1]};
  return {sizes[0], sizes[1], sizes[2]};
}

struct Stretch {
  size_t in_arena, on_device, bytes;
};

// A buffer's runs of bytes that are adjacent both in the arena and on the device.
std::vector<Stretch> stretches_of(const Memory& memory, bool guarded) {
  const size_t guard = guarded ? memory.guard : 0;
  std::vector<Stretch> stretches{{memory.guard - guard, 0, guard}};
  const size_t step = memory.folding ? Folding::kPage : memory.bytes;
  for (size_t byte = 0; byte < memory.bytes; byte += step) {
    const size_t on_device = guard + memory.folding.unfolded(byte);
    if (stretches.back().on_device + stretches.back().bytes != on_device) {
      stretches.push_back({memory.guard + byte, on_device, 0});
    }
    stretches.back().bytes += std::min(step, memory.bytes - byte);
  }
  stretches.back().bytes += guard;
  return stretches;
}

}  // namespace

Executor::Executor(const cl::Device& device)
    : device_(device),
      context_(device),
      queue_(context_, device, CL_QUEUE_PROFILING_ENABLE),
      max_allocation_(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
      is_cpu_((device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0) {}

void Executor::build(size_t number, const Program& program, Reply& reply) {
  if (program.source.empty()) return;
  build_source(number, "", {program.source, program.options}, reply);
  for (const auto& [label, source] : program.other_sources) {
    build_source(number, label + ':', {source, program.options}, reply);
  }
}

void Executor::build_source(size_t number, const std::string& prefix, const Program& program,
                            Reply& reply) {
  cl::Program built(context_, program.source);
  // Not Program::build, which loses the build's own error if the log cannot be had.
  const std::string options = "-cl-kernel-arg-info " + program.options;
  if (const cl_int code =
          clBuildProgram(built(), 1, &device_(), options.c_str(), nullptr, nullptr)) {
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS ||
        code == CL_INVALID_BINARY) {
      reply.error = '\n' + built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
    }
    throw cl::Error(code, "clBuildProgram");
  }
  std::vector<cl::Kernel> kernels;
  std::map<std::string, Signature> signatures;
  if (built.getInfo<CL_PROGRAM_NUM_KERNELS>() != 0) built.createKernels(&kernels);
  for (const cl::Kernel& kernel : kernels) {
    const std::string name = kernel.getInfo<CL_KERNEL_FUNCTION_NAME>();
    signatures[name] = describe(kernel, device_);
    programs_[number][prefix + name] = {kernel, signatures[name].local_bytes};
  }
  resolve_typedefs(program, queue_, signatures);
  for (auto& [name, signature] : signatures) reply.signatures[prefix + name] = std::move(signature);
}

// Unless it is asked for host memory, PoCL gets a buffer's only at its first use, and aborts if it
// cannot.
cl::Buffer Executor::make_buffer(size_t bytes) {
  return {context_, cl_mem_flags(CL_MEM_READ_WRITE | (is_cpu_ ? CL_MEM_ALLOC_HOST_PTR : 0)), bytes};
}

Executor::Allocations Executor::allocate(const Job& job, bool guarded) {
  constexpr size_t kSlack = 1 << 20;
  Allocations allocations(job.memories.size());
  slabs_.resize(std::max(slabs_.size(), allocations.size()));
  // Cases that are each large in another memory would otherwise add up.
  for (size_t i = 0; i < slabs_.size(); ++i) {
    const size_t wanted = i < job.memories.size() ? job.memories[i].bytes : 0;
    if (slabs_[i]() != nullptr && slabs_[i].getInfo<CL_MEM_SIZE>() > 2 * wanted + 32 * kSlack) {
      slabs_[i] = cl::Buffer();
    }
  }
  for (size_t i = 0; i < allocations.size(); ++i) {
    const Memory& memory = job.memories[i];
    Allocation& allocation = allocations[i];
    if (memory.is_image()) {
      allocation.image =
          cl::Image2D(context_, CL_MEM_READ_WRITE, {CL_RGBA, channel_type(memory.type)},
                      memory.width, memory.height);
    } else if (!guarded || memory.guard == 0) {
      allocation.buffer = make_buffer(memory.device_bytes());
    } else {
      const size_t whole = memory.device_bytes() + 2 * memory.guard;
      const size_t slack = whole + 4 * kSlack <= max_allocation_ ? kSlack : 0;
      const size_t needed = whole + 4 * slack;
      // A folded memory's slab is not kept: pages that other cases touched would add up.
      cl::Buffer own;
      cl::Buffer& slab = memory.folding ? own : slabs_[i];
      if (slab() == nullptr || slab.getInfo<CL_MEM_SIZE>() < needed) {
        slab = cl::Buffer();
        malloc_trim(0);  // What a compiler has freed would add to the peak.
        slab = make_buffer(std::min(needed + slack * 4, max_allocation_));
      }
      const cl_buffer_region region{slack + memory.guard, memory.device_bytes()};
      allocation.slab = slab;
      allocation.buffer =
          slab.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
      allocation.start = slack;
    }
  }
  for (const Launch& launch : job.launches) {
    for (const Argument& argument : launch.arguments) {
      if (!argument.as_image1d || allocations[argument.number].image1d() != nullptr) continue;
      const Memory& memory = job.memories[argument.number];
      Allocation& allocation = allocations[argument.number];
      allocation.image1d = cl::Image1DBuffer(
          context_, CL_MEM_READ_WRITE, {CL_RGBA, channel_type(memory.type)},
          memory.device_bytes() / storage_bytes(memory.type, kTexelLanes), allocation.buffer);
    }
  }
  return allocations;
}

Executor::Allocations Executor::stage(const Job& job, bool guarded, std::span<std::byte> arena,
                                      Reply& reply) try {
  Allocations allocations = allocate(job, guarded);
  for (size_t i = 0; i < allocations.size(); ++i) {
    upload(job.memories[i], allocations[i], &arena[job.memories[i].before]);
  }
  return allocations;
} catch (const cl::Error& error) {
  reply.is_shortage = error.err() == CL_OUT_OF_RESOURCES;
  throw;
}

void Executor::upload(const Memory& memory, const Allocation& allocation, const std::byte* from) {
  if (memory.is_image()) {
    queue_.enqueueWriteImage(allocation.image, CL_FALSE, {0, 0, 0},
                             {memory.width, memory.height, 1}, 0, 0, from);
    return;
  }
  const bool guarded = allocation.slab() != nullptr;
  for (const Stretch& stretch : stretches_of(memory, guarded)) {
    queue_.enqueueWriteBuffer(guarded ? allocation.slab : allocation.buffer, CL_FALSE,
                              allocation.start + stretch.on_device, stretch.bytes,
                              from + stretch.in_arena);
  }
}

void Executor::download(const Memory& memory, const Allocation& allocation, std::byte* to) {
  if (memory.is_image()) {
    queue_.enqueueReadImage(allocation.image, CL_FALSE, {0, 0, 0}, {memory.width, memory.height, 1},
                            0, 0, to);
    return;
  }
  const bool guarded = allocation.slab() != nullptr;
  for (const Stretch& stretch : stretches_of(memory, guarded)) {
    queue_.enqueueReadBuffer(guarded ? allocation.slab : allocation.buffer, CL_FALSE,
                             allocation.start + stretch.on_device, stretch.bytes,
                             to + stretch.in_arena);
  }
}

cl::Event Executor::enqueue(size_t program, const Job& job, const Allocations& allocations,
                            bool poisons, Reply& reply) {
  cl::Event event;
  for (size_t number = 0; number < job.launches.size(); ++number) {
    const Launch& launch = job.launches[number];
    if (!programs_.contains(program)) {
      std::vector<cl::Buffer> buffers;
      for (const Allocation& allocation : allocations) buffers.push_back(allocation.buffer);
      event = call_clblast(launch, buffers, queue_);
      continue;
    }
    auto [kernel, local_bytes] = programs_[program].at(launch.kernel);
    for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
      const Argument& argument = launch.arguments[i];
      if (argument.kind == ArgumentKind::value) {
        kernel.setArg(i, argument.bytes.size(), argument.bytes.data());
      } else if (argument.kind == ArgumentKind::local) {
        kernel.setArg(i, cl::Local(argument.number));
        local_bytes += argument.number;
      } else if (argument.kind == ArgumentKind::null) {
        kernel.setArg(i, cl::Buffer());
      } else if (argument.kind == ArgumentKind::sampler) {
        if (sampler_() == nullptr) {
          sampler_ = cl::Sampler(context_, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
        }
        kernel.setArg(i, sampler_);
      } else if (argument.as_image1d) {
        kernel.setArg(i, allocations[argument.number].image1d);
      } else if (job.memories[argument.number].is_image()) {
        kernel.setArg(i, allocations[argument.number].image);
      } else {
        kernel.setArg(i, allocations[argument.number].buffer);
      }
    }
    // NVIDIA counts a byte of its own.
    if (poisons && local_bytes >= 2) local_poison_.spread(queue_, local_bytes, job.local_word);
    reply.launch = number;
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, range(launch.global), range(launch.local),
                                nullptr, &event);
    reply.launch = kNoLaunch;
  }
  return event;
}

void Executor::run(size_t program, const Job& job, std::span<std::byte> arena, Reply& reply) {
  const Allocations allocations = stage(job, true, arena, reply);
  const cl::Event last = enqueue(program, job, allocations, true, reply);
  for (size_t i = 0; i < allocations.size(); ++i) {
    download(job.memories[i], allocations[i], &arena[job.memories[i].after]);
  }
  queue_.finish();
  if (const cl_int status = last.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); status < 0) {
    throw cl::Error(status, "the launch's event");
  }
}

void Executor::time(size_t program, const Job& job, std::span<std::byte> arena, Reply& reply) {
  std::vector<Allocations> copies(rotation_copies(job.device_bytes()));
  for (Allocations& copy : copies) copy = stage(job, false, arena, reply);
  size_t turn = 0;
  const auto repetition = [&](bool transfers) {
    const Allocations& copy = copies[turn++ % copies.size()];
    for (size_t i = 0; i < copy.size(); ++i) {
      const Memory& memory = job.memories[i];
      if (memory.zeroed && !memory.is_image()) {
        queue_.enqueueFillBuffer(copy[i].buffer, cl_uchar{0}, 0, memory.device_bytes());
      }
      if (transfers && memory.input) upload(memory, copy[i], &arena[memory.before]);
    }
    cl::Event last = enqueue(program, job, copy, false, reply);
    for (size_t i = 0; i < copy.size() && transfers; ++i) {
      const Memory& memory = job.memories[i];
      if (memory.output) download(memory, copy[i], &arena[memory.after]);
    }
    return last;
  };
  const auto finished = [&](bool transfers) {
    queue_.finish();
    const Stopwatch watch;
    repetition(transfers);
    queue_.finish();
    return watch.seconds();
  };

  // Repetitions are queued back to back, and each lasts from the end of the one before to its own.
  // That treats one launch, several, and a library call alike. The first third is warm-up.
  finished(false);
  const size_t count = repetitions(finished(false));
  std::vector<cl::Event> events(count + (count + 1) / 2);
  const Stopwatch watch;
  for (cl::Event& event : events) event = repetition(false);
  queue_.finish();
  const double wall = watch.seconds();
  const auto end = [&](size_t i) { return events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>(); };
  const bool has_clock = end(events.size() - 1) > end(0);
  for (size_t i = events.size() - count; i < events.size(); ++i) {
    reply.seconds.push_back(has_clock ? 1e-9 * double(end(i) - end(i - 1))
                                      : wall / double(events.size()));
  }
  reply.transfer_seconds.resize(repetitions(8 * finished(true)));
  for (double& seconds : reply.transfer_seconds) seconds = finished(true);
}

}  // namespace ulpscope
