// How a driver is named, and a device with it. Stored files and baselines keep the parts apart.
#pragma once

#include <string>
#include <string_view>

namespace ulpscope {

// Such as "PoCL 7.1". Empty if there is neither a platform nor a version.
std::string driver_name(std::string_view platform, std::string_view version);

// "DEVICE (DRIVER)", unless there is no driver or the name ends so already.
std::string with_driver(std::string_view device, std::string_view driver);

// Undoes that.
std::string_view without_driver(std::string_view device, std::string_view driver);

}  // namespace ulpscope
