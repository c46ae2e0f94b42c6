#include "ulpscope/compare/opencl/sessions.h"

#include <algorithm>

#include "ulpscope/base/text.h"
#include "ulpscope/compare/opencl/kernel_subject.h"
#include "ulpscope/compare/probe/device_probe.h"

namespace ulpscope {
namespace {

bool is_reported_on(const Device& device, const Kernel& kernel, std::span<const Kernel> all) {
  const auto file = [](const Kernel& k) { return split(k.name, ':')[0]; };
  return device.matches(kernel.device) || std::ranges::none_of(all, [&](const Kernel& other) {
           return file(other) == file(kernel) && device.matches(other.device);
         });
}

}  // namespace

Sessions open_sessions(const Inventory& inventory, std::span<const std::string> selectors,
                       Deadlines deadlines, Run& run, std::vector<Result>& lost) {
  if (selectors.empty()) {
    const std::string phase(name(Action::list));
    for (const BrokenDriver& driver : inventory.broken) {
      lost.push_back({phase, std::string(kDriverSubject), driver.library,
                      driver.timed_out ? Status::timeout : Status::crash, driver.reason,
                      Action::list});
    }
  }
  Sessions sessions;
  if (inventory.devices.empty() && !lost.empty()) return sessions;
  for (const Device& device : select_devices(inventory, selectors)) {
    sessions.emplace_back(device, deadlines);
    run.devices.push_back(record_of(device));
  }
  return sessions;
}

void probe_session(Session& session, Run& run) try {
  probe_device(session, run.findings);
} catch (const WorkerLost& lost) {
  run.results.push_back(result_of(lost, "probe", session.device()));
}

void close_sessions(Sessions& sessions, std::vector<Result>& results) {
  for (Session& session : sessions) {
    try {
      session.close();
    } catch (const WorkerLost& lost) {
      results.push_back(result_of(lost, name(Action::close), session.device()));
    }
  }
}

Result result_of(const WorkerLost& lost, std::string_view test, const Device& device) {
  Result result{std::string(test), std::string(kDriverSubject), device.name};
  conclude(result, outcome_of(lost));
  return result;
}

DeviceRecord record_of(const Device& device) {
  return {device.name, device.platform, device.version, device.driver_version, device.kind};
}

std::vector<Implementation> implementations_of(std::span<const Kernel> kernels) {
  std::vector<Implementation> all;
  for (const Kernel& kernel : kernels) {
    all.push_back({{kernel.name, kernel.hash, printable(kernel.options), describe(kernel.contract)},
                   kernel.selector,
                   kernel.contract,
                   [&kernel](const Case& test) { rehearse(kernel, test); },
                   // Only a file is selected by anything but its name.
                   kernel.selector != kernel.name});
  }
  return all;
}

Station station_of(Session& session, std::span<const Kernel> kernels) {
  Station station;
  for (const Kernel& kernel : kernels) {
    const bool is_reported = is_reported_on(session.device(), kernel, kernels);
    station.push_back(is_reported ? subject_of(kernel, session) : nullptr);
  }
  return station;
}

std::vector<Station> stations_of(Sessions& sessions, std::span<const Kernel> kernels) {
  std::vector<Station> stations;
  for (Session& session : sessions) stations.push_back(station_of(session, kernels));
  return stations;
}

}  // namespace ulpscope
