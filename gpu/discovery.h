// Finding this machine's drivers and devices, each driver in a worker of its own.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <optional>
#include "ulpscope/gpu/device.h"

namespace ulpscope {

// A driver that crashed or hung while it listed its devices.
struct BrokenDriver {
  std::string library, reason;
  bool timed_out = false;
};

struct Inventory {
  std::vector<Device> devices;
  std::vector<BrokenDriver> broken;
  std::vector<std::string> notes;  // Why a driver has no devices.
  std::string advice;              // How to get a device that is missing.
};

// "DEVICE (DRIVER)"
std::string full_name(const Device& device);

// The broken drivers, the notes and the advice, a line or more each.
std::string describe_troubles(const Inventory& inventory);

// Follows the ICD loader's rules: OCL_ICD_VENDORS names a folder, an .icd file or a library, and
// unless that chooses one driver, OCL_ICD_FILENAMES adds more libraries. With none at all,
// libOpenCL itself is asked.
Inventory discover_devices(double deadline_seconds);

// Oclgrind's simulator, registered or not: the library that ULPSCOPE_OCLGRIND names, or else one
// that is installed under a prefix on PATH. Nothing if there is no such file, or it does not load.
std::optional<Device> find_oclgrind();

// A selector is an index, part of a full name, or what Device::matches takes; none selects all. A
// device's whole name selects it alone. Throws an Error if one selects nothing, or if there are no
// devices.
std::vector<Device> select_devices(const Inventory& inventory,
                                   std::span<const std::string> selectors);

}  // namespace ulpscope
