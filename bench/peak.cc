#include "ulpscope/bench/peak.h"

#include <algorithm>

#include "ulpscope/bench/timing.h"
#include "ulpscope/compare/opencl/sessions.h"
#include "ulpscope/gpu/catalog.h"

namespace ulpscope {
namespace {

// Zero if the driver refuses.
double seconds_for(Session& session, Launch launch, size_t bytes, double work) {
  launch.local = {std::min<size_t>(128, std::bit_floor(session.device().max_group_size))};
  Job job{{}, {std::move(launch)}};
  job.add({Type::f32, bytes});
  std::ranges::fill(session.arena(job).first(bytes), std::byte{0x3E});
  const Reply reply = session.time({std::string(gpu_files().at("probes/peak.cl"))}, job, work);
  return reply.code == 0 ? median(reply.seconds) : 0;
}

double arithmetic_peak(Session& session) {
  const size_t items = session.device().compute_units * 2048;
  for (uint32_t steps = 8;; steps *= 4) {
    const auto bytes = std::bit_cast<std::array<uint8_t, 4>>(steps);
    const Launch launch{
        "multiply_add",
        {{ArgumentKind::memory, 0}, {ArgumentKind::value, 0, {bytes.begin(), bytes.end()}}},
        {items}};
    const double operations = 256.0 * steps * double(items);
    const double seconds = seconds_for(session, launch, 1 << 22, operations);
    if (seconds == 0) return 0;
    if (seconds > 2e-3 || steps > 1 << 14) return 1e-9 * operations / seconds;
  }
}

double memory_peak(Session& session) {
  const Device& device = session.device();
  const bool is_cpu = device.kind == "cpu";
  const size_t bytes =
      std::bit_floor(std::min<size_t>(is_cpu ? 1 << 28 : 1 << 30, device.max_allocation));
  const Launch launch{
      is_cpu ? "read_consecutive" : "read_spread", {{ArgumentKind::memory, 0}}, {bytes / 256}};
  const double seconds = seconds_for(session, launch, bytes, double(bytes));
  return seconds == 0 ? 0 : 1e-9 * double(bytes) / seconds;
}

}  // namespace

DeviceRecord measure_peaks(Session& session) {
  DeviceRecord record = record_of(session.device());
  try {
    record.peak_gflops = arithmetic_peak(session);
    record.peak_gbytes = memory_peak(session);
  } catch (const WorkerLost&) {
    // The kernels under test will meet the same fault, and report it.
    record.peak_gflops = 0;
  }
  return record;
}

}  // namespace ulpscope
