#include "ulpscope/gpu/worker/local_poison.h"

#include <algorithm>

namespace ulpscope {
namespace {

// On a CPU, one thread could finish every group before the others wake. So each group waits a
// little, until `awaited` have started. The last to start clears the count for the next launch.
constexpr char kSource[] = R"(
kernel void poison(local volatile uint* words, uint count, uint word,
                   global volatile uint* arrivals, uint awaited) {
  for (uint i = get_local_id(0); i < count; i += get_local_size(0)) words[i] = word;
  if (awaited == 0) return;
  const uint place = atomic_inc(arrivals) + 1;
  if (place == get_num_groups(0)) atomic_xchg(arrivals, 0);
  for (int turn = 0; turn < 50000 && place < awaited && *arrivals - 1 < awaited - 1; ++turn) {}
})";

}  // namespace

void LocalPoison::spread(const cl::CommandQueue& queue, size_t bytes, cl_uint word) try {
  const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  // A simulator claims to be every kind of device, and gives each group new memory.
  if (is_refused_ || (is_cpu && (type & CL_DEVICE_TYPE_GPU) != 0)) return;
  if (kernel_() == nullptr) {
    const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
    cl_uint zero = 0;
    arrivals_ = cl::Buffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero);
    kernel_ = cl::Kernel(cl::Program(context, kSource, true), "poison");
  }
  // A GPU deals its local memory out among the groups that run at once, so those take all they can.
  constexpr size_t kDriversOwn = 64, kAlignments = 4096;
  const size_t most = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() - kDriversOwn;
  const cl_uint words = (is_cpu ? std::min(bytes + kAlignments, most) : most) / sizeof(cl_uint);
  const cl_uint units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  const size_t items =
      is_cpu ? 1
             : std::min<size_t>(256, kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  kernel_.setArg(0, cl::Local(words * sizeof(cl_uint)));
  kernel_.setArg(1, words);
  kernel_.setArg(2, word);
  kernel_.setArg(3, arrivals_);
  kernel_.setArg(4, is_cpu ? units : 0);
  queue.enqueueNDRangeKernel(kernel_, cl::NullRange, {items * units * (is_cpu ? 4 : 16)}, {items});
} catch (const cl::Error&) {
  is_refused_ = true;
}

}  // namespace ulpscope
