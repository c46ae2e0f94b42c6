// What a device says of itself.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ulpscope {

struct Device {
  std::string name;  // Unique on this machine: a second device of one name ends in " #2".
  std::string platform;
  std::string version;
  std::string driver_version;
  std::string kind;        // "gpu", "cpu" or "other".
  std::string extensions;  // With the optional features of OpenCL C 3.0.
  std::string library;     // The driver's file. Empty if libOpenCL itself is the driver.
  size_t number = 0;       // Among that driver's devices.

  size_t compute_units = 1;
  size_t global_bytes = 0, max_allocation = 0;
  size_t local_bytes = 0, constant_bytes = 0;
  size_t alignment = 0;  // Of a sub-buffer, in bytes.
  size_t max_group_size = 0;
  std::vector<size_t> max_group_sizes;
  size_t max_image_width = 0, max_image_height = 0;  // Zero without images.
  size_t max_image1d_width = 0;

  bool shares_host_memory = false;

  // What the device's arithmetic promises, for one type.
  struct Floats {
    bool subnormals = true, specials = true, rounds_to_nearest = true;
  };
  Floats f32, f16;
  bool has_fma = false;
  bool is_embedded = false;       // The profile.
  size_t compute_capability = 0;  // NVIDIA's, as in sm_80.

  // Also knows "sm_NN", and that every device of the full profile has "cles_khr_int64".
  [[nodiscard]] bool has_extension(std::string_view extension) const;
  // `text` is "gpu", "cpu", or part of the platform's or the device's name in any letter case.
  [[nodiscard]] bool matches(std::string_view text) const;
  // Oclgrind checks each access against the buffer's bounds, and reports on standard error.
  [[nodiscard]] bool checks_accesses() const { return platform == "Oclgrind"; }
};

}  // namespace ulpscope
