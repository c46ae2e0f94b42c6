#include "ulpscope/compare/opencl/desk.h"

#include <malloc.h>

#include <algorithm>

#include "ulpscope/base/memory_limit.h"
#include "ulpscope/compare/opencl/kernel_subject.h"
#include "ulpscope/compare/suite/admission.h"
#include "ulpscope/reference/parallel.h"

namespace ulpscope {
namespace {

// Such a case is mostly waiting, and many of them fit in any memory.
bool is_small(const Contract& contract, const Case& test) {
  constexpr double kMostBytes = 8 << 20, kMostWork = 1e8;
  const auto is_near = [](const auto& distances) { return std::ranges::max(distances) < 1 << 17; };
  return work(test.sizes) <= kMostWork && is_near(test.offsets) && is_near(test.strides) &&
         std::ranges::all_of(test.stacks, is_near, &Stacking::strides) &&
         problem_bytes(recipe_of(contract, test)) <= kMostBytes;
}

}  // namespace

Desk::Desk(const Sessions& devices, Deadlines deadlines) {
  for (const Session& session : devices) {
    places_.push_back({std::make_unique<Session>(session.device(), deadlines)});
  }
}

std::unique_ptr<Subject> Desk::subject(const Kernel& kernel, size_t device) {
  // A worker keeps every program that it has built.
  constexpr size_t kKernelsInWorker = 50;
  Place& place = places_[device];
  if (++place.kernels % kKernelsInWorker == 0) place.session->abandon();
  return subject_of(kernel, *place.session);
}

size_t job_count(const Sessions& devices, size_t asked) {
  // A context takes a few hundred MiB of a GPU, and a compiler as much of the host.
  constexpr size_t kBytesForJob = size_t{1} << 30;
  if (asked != 0) return asked;
  size_t jobs = std::min(
      thread_count(make_thread_pool().get()),
      std::max<size_t>(memory_limit() / kBytesForJob / std::max<size_t>(devices.size(), 1), 1));
  for (const Session& session : devices) {
    const Device& device = session.device();
    if (device.kind == "gpu") jobs = std::min(jobs, 1 + device.global_bytes / kBytesForJob);
  }
  return jobs;
}

void run_on_devices(const Plan& plan, std::span<const Kernel> kernels, Sessions& devices,
                    Deadlines deadlines, size_t jobs, const RunHooks& hooks, pthreadpool_t pool,
                    std::vector<Result>& results) {
  // Fewer do not repay starting more workers.
  constexpr size_t kLeastTasks = 1000;
  std::vector<Station> stations = stations_of(devices, kernels);
  if (plan.records.size() > 1 && plan.tasks.size() >= kLeastTasks) {
    Crew crew{.size = job_count(devices, jobs)};
    for (const Session& session : devices) crew.devices.push_back(session.device().name);
    std::vector<Desk> desks;
    while (desks.size() + 1 < crew.size) desks.emplace_back(devices, deadlines);
    // The first keeps what it builds for the large cases.
    crew.subject = [&](size_t member, size_t device, size_t kernel) {
      return member == 0
                 ? subject_of(kernels[kernel], *std::next(devices.begin(), ptrdiff_t(device)))
                 : desks[member - 1].subject(kernels[kernel], device);
    };
    crew.is_left_out = [&](size_t device, size_t kernel) { return !stations[device][kernel]; };
    crew.takes = [&](const Task& task) {
      return !hooks.is_over() && is_small(kernels[task.kernel].contract, task.test);
    };
    run_plan(plan, crew, hooks, results);
    malloc_trim(0);  // What each thread has freed would add to the peak.
  }
  run_plan(plan, stations, hooks, pool, results);
}

}  // namespace ulpscope
