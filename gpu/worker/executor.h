// Builds programs and runs jobs on one device.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ulpscope/gpu/protocol.h"
#include "ulpscope/gpu/worker/opencl.h"

namespace ulpscope {

// Each call fills in `reply` as far as it gets, and throws cl::Error.
class Executor {
 public:
  explicit Executor(const cl::Device& device);

  void build(size_t number, const Program& program, Reply& reply);
  void run(size_t program, const Job& job, std::span<std::byte> arena, Reply& reply);
  void time(size_t program, const Job& job, std::span<std::byte> arena, Reply& reply);

 private:
  struct Allocation {
    cl::Buffer slab, buffer;
    cl::Image2D image;
    size_t start = 0;  // Of the first guard in the slab, if there is one.
  };
  using Allocations = std::vector<Allocation>;

  Allocations allocate(const Job& job, bool guarded);
  void upload(const Memory& memory, const Allocation& allocation, const std::byte* from);
  void download(const Memory& memory, const Allocation& allocation, std::byte* to);
  // Returns the last launch's event.
  cl::Event enqueue(size_t program, const Job& job, const Allocations& allocations, Reply& reply);

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Sampler sampler_;
  std::map<size_t, std::map<std::string, cl::Kernel>> programs_;
  // Guarded buffers are cut from the middle of these, so that a write that misses the guards still
  // lands in memory that holds nothing else.
  std::vector<cl::Buffer> slabs_;
  size_t max_allocation_;
};

}  // namespace ulpscope
