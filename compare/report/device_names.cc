#include "ulpscope/compare/report/device_names.h"

#include <algorithm>

#include "ulpscope/base/driver_name.h"

namespace ulpscope {

std::string driver_of(const DeviceRecord& device) {
  return driver_name(device.platform, device.driver_version);
}

std::string full_name(const Run& run, std::string_view device) {
  return with_driver(device, driver_of(run.device(device)));
}

std::string short_name(const Run& run, std::string_view device) {
  const std::string driver = driver_of(run.device(device));
  const bool is_enough = !driver.empty() && std::ranges::count(run.devices, driver, driver_of) == 1;
  return is_enough ? driver : full_name(run, device);
}

std::string own_name(const Run& run, std::string_view device) {
  return std::string(without_driver(device, driver_of(run.device(device))));
}

}  // namespace ulpscope
