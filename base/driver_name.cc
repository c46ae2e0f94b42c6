#include "ulpscope/base/driver_name.h"

#include <fmt/format.h>

#include "ulpscope/base/text.h"

namespace ulpscope {

std::string driver_name(std::string_view platform, std::string_view version) {
  if (platform == "Portable Computing Language") platform = "PoCL";
  // Some versions start with the platform's name.
  if (version.starts_with(platform)) return std::string(version);
  return std::string(trim(fmt::format("{} {}", platform, version)));
}

std::string with_driver(std::string_view device, std::string_view driver) {
  if (driver.empty()) return std::string(device);
  return fmt::format("{} ({})", without_driver(device, driver), driver);
}

std::string_view without_driver(std::string_view device, std::string_view driver) {
  const std::string ending = fmt::format(" ({})", driver);
  if (device.ends_with(ending)) device.remove_suffix(ending.size());
  return device;
}

}  // namespace ulpscope
