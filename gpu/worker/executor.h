// Builds programs and runs jobs on one device.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <utility>
#include "ulpscope/gpu/protocol.h"
#include "ulpscope/gpu/worker/local_poison.h"
#include "ulpscope/gpu/worker/opencl.h"

namespace ulpscope {

// Each call fills in `reply` as far as it gets, and throws cl::Error.
class Executor {
 public:
  explicit Executor(const cl::Device& device);

  void build(size_t number, const Program& program, Reply& reply);
  void run(size_t program, const Job& job, std::span<std::byte> arena, Reply& reply);
  void time(size_t program, const Job& job, std::span<std::byte> arena, Reply& reply);
  // Waits for what is queued, and says whether that went well.
  bool drain() { return clFinish(queue_()) == CL_SUCCESS; }

 private:
  struct Allocation {
    cl::Buffer slab, buffer;
    cl::Image2D image;
    cl::Image1DBuffer image1d;  // Of `buffer`, if a launch takes it so.
    size_t start = 0;           // Of the first guard in the slab, if there is one.
  };
  using Allocations = std::vector<Allocation>;

  cl::Buffer make_buffer(size_t bytes);
  void build_source(size_t number, const std::string& prefix, const Program& program, Reply& reply);
  Allocations allocate(const Job& job, bool guarded);
  // Allocates, and uploads. A driver that is out of resources here is short of memory.
  Allocations stage(const Job& job, bool guarded, std::span<std::byte> arena, Reply& reply);
  void upload(const Memory& memory, const Allocation& allocation, const std::byte* from);
  void download(const Memory& memory, const Allocation& allocation, std::byte* to);
  // Returns the last launch's event. With `poisons`, local memory starts as poison.
  cl::Event enqueue(size_t program, const Job& job, const Allocations& allocations, bool poisons,
                    Reply& reply);

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Sampler sampler_;
  LocalPoison local_poison_;
  // Each kernel, with the bytes of local memory that it declares.
  std::map<size_t, std::map<std::string, std::pair<cl::Kernel, size_t>>> programs_;
  // Guarded buffers are cut from the middle of these, so that a write that misses the guards still
  // lands in memory that holds nothing else.
  std::vector<cl::Buffer> slabs_;
  size_t max_allocation_;
  bool is_cpu_;
};

}  // namespace ulpscope
