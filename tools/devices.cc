#include <fmt/format.h>

#include "ulpscope/base/error.h"
#include "ulpscope/gpu/discovery.h"
#include "ulpscope/tools/selection_options.h"

namespace ulpscope {
namespace {

std::string describe(size_t index, const Device& device) {
  return fmt::format(
      "{}  {}\n   {}, {}\n"
      "   {}, {} compute units, {} MiB, {} KiB local; {}; {}; {}\n",
      index, full_name(device), device.platform, device.version, device.kind, device.compute_units,
      device.global_bytes >> 20, device.local_bytes >> 10,
      device.max_image_width != 0 ? "images" : "no images",
      device.has_extension("cl_khr_fp16") ? "cl_khr_fp16" : "no cl_khr_fp16",
      device.f32.subnormals ? "subnormals" : "no subnormals");
}

int show_devices(const DeviceOptions& options) {
  const Inventory inventory = discover_devices(options.deadlines().setup());
  const std::vector<Device> chosen = select_devices(inventory, options.selectors());
  for (size_t i = 0; i < inventory.devices.size(); ++i) {
    const Device& device = inventory.devices[i];
    if (std::ranges::count(chosen, device.name, &Device::name) != 0) print(describe(i, device));
  }
  print(describe_troubles(inventory));
  return inventory.broken.empty() ? 0 : 1;
}

}  // namespace

Command devices_command() {
  const auto options = std::make_shared<DeviceOptions>();
  return {"devices", "List the OpenCL devices, and any driver that has none or is broken",
          "  ulpscope devices\n  OCL_ICD_VENDORS=pocl.icd ulpscope devices", options->options(),
          [options](const Invocation&) { return show_devices(*options); }};
}

}  // namespace ulpscope
