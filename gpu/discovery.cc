#include "ulpscope/gpu/discovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <map>
#include <set>

#include <functional>
#include "ulpscope/base/driver_name.h"
#include "ulpscope/base/error.h"
#include "ulpscope/base/file.h"
#include "ulpscope/base/text.h"
#include "ulpscope/gpu/process.h"

namespace ulpscope {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name, std::string_view otherwise = "") {
  const char* const value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : otherwise);
}

std::vector<std::string> driver_libraries(std::vector<std::string>& notes) {
  const fs::path folder = environment("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const fs::path choice = environment("OCL_ICD_VENDORS", folder.string());
  std::vector<std::string> libraries;
  const auto add = [&](std::string_view library) {
    if (!library.empty() && std::ranges::count(libraries, library) == 0) {
      libraries.emplace_back(library);
    }
  };
  std::error_code ignored;
  std::set<fs::path> files;
  std::string more;
  if (choice.extension() == ".icd") {
    files.insert(fs::exists(folder / choice, ignored) ? folder / choice : choice);
  } else if (fs::is_directory(choice, ignored) || choice == folder) {
    more = environment("OCL_ICD_FILENAMES");
    for (const fs::path& path : fs::directory_iterator(choice, ignored)) {
      if (path.extension() == ".icd") files.insert(path);
    }
  } else {
    add(choice.string());
  }
  for (const fs::path& file : files) {
    try {
      add(trim(first_line(read_text(file, 1 << 20))));
    } catch (const Error& error) {
      notes.emplace_back(error.what());
    }
  }
  for (const std::string_view library : split(more, ':')) add(library);
  return libraries;
}

Inventory ask(const std::string& library, double deadline_seconds) {
  Inventory found;
  try {
    Reply reply = WorkerProcess(library).call({Action::list}, deadline_seconds);
    found.devices = std::move(reply.devices);
    if (!reply.error.empty() && !library.empty()) {
      found.notes.push_back(printable(library + ": " + reply.error));
    }
  } catch (const WorkerLost& lost) {
    found.broken.push_back(
        {library.empty() ? "libOpenCL.so" : printable(library), lost.what(), lost.timed_out});
  }
  for (Device& device : found.devices) {
    for (std::string* text :
         {&device.name, &device.platform, &device.version, &device.driver_version}) {
      *text = printable(trim(*text));
      std::ranges::replace(*text, '\n', ' ');
    }
  }
  return found;
}

std::string describe(const Inventory& inventory) {
  std::string text;
  for (size_t i = 0; i < inventory.devices.size(); ++i) {
    text += fmt::format("\n  {}  {}", i, full_name(inventory.devices[i]));
  }
  text += '\n' + describe_troubles(inventory);
  text.pop_back();
  return text;
}

}  // namespace

std::string full_name(const Device& device) {
  return with_driver(device.name, driver_name(device.platform, device.driver_version));
}

std::string describe_troubles(const Inventory& inventory) {
  std::string text;
  for (const BrokenDriver& driver : inventory.broken) {
    text += fmt::format("broken: {}: {}\n", driver.library, driver.reason);
  }
  for (const std::string& note : inventory.notes) text += fmt::format("note: {}\n", note);
  return inventory.advice.empty() ? text : text + inventory.advice + '\n';
}

Inventory discover_devices(double deadline_seconds) {
  Inventory inventory;
  std::vector<std::string> libraries = driver_libraries(inventory.notes);
  // On many boards libOpenCL is the vendor's driver, and nothing is registered.
  const bool has_none_registered = libraries.empty();
  if (has_none_registered) libraries.emplace_back();
  std::vector<std::future<Inventory>> answers;
  answers.reserve(libraries.size());
  for (const std::string& library : libraries) {
    answers.push_back(std::async(std::launch::async, ask, library, deadline_seconds));
  }
  // Containers often have NVIDIA's library without the file that registers it.
  const std::string nvidia = "libnvidia-opencl.so.1";
  const auto is_nvidia = [](const std::string& library) {
    return contains_ignoring_case(library, "nvidia");
  };
  if (environment("OCL_ICD_VENDORS").empty() && std::ranges::none_of(libraries, is_nvidia) &&
      std::ranges::any_of(ask(nvidia, deadline_seconds).devices, std::not_fn(&std::string::empty),
                          &Device::library)) {
    inventory.advice = fmt::format(
        "NVIDIA's driver is here but has no .icd file. To register it, run as root:\n"
        "    mkdir -p /etc/OpenCL/vendors && echo {0} > /etc/OpenCL/vendors/nvidia.icd\n"
        "  or set OCL_ICD_FILENAMES={0}",
        nvidia);
  }
  std::map<std::string, int> seen;
  for (auto& answer : answers) {
    Inventory found = answer.get();
    // One library may be registered under two names.
    std::erase_if(found.devices, [&](const Device& device) {
      return std::ranges::count(inventory.devices, device.library, &Device::library) != 0;
    });
    for (Device& device : found.devices) {
      if (const int count = ++seen[device.name]; count > 1) {
        device.name += fmt::format(" #{}", count);
      }
      inventory.devices.push_back(std::move(device));
    }
    std::ranges::move(found.broken, std::back_inserter(inventory.broken));
    std::ranges::move(found.notes, std::back_inserter(inventory.notes));
  }
  if (has_none_registered && inventory.devices.empty() && inventory.advice.empty()) {
    inventory.advice =
        "No OpenCL platform is registered. For a CPU driver, install pocl-opencl-icd.";
  }
  return inventory;
}

std::optional<Device> find_oclgrind() {
  std::vector<fs::path> places{environment("ULPSCOPE_OCLGRIND")};
  const std::string path = places[0].empty() ? environment("PATH") + ":/usr/bin" : "";
  for (const std::string_view folder : split(path, ':')) {
    for (const char* const libraries : {"../lib/oclgrind", "../lib", "../lib64"}) {
      if (folder.starts_with('/')) {
        places.push_back(fs::path(folder) / libraries / "liboclgrind-rt-icd.so");
      }
    }
  }
  std::error_code ignored;
  const auto library = std::ranges::find_if(
      places, [&](const fs::path& place) { return fs::is_regular_file(place, ignored); });
  if (library == places.end()) return std::nullopt;
  const std::vector<Device> devices = ask(fs::absolute(*library), 60).devices;
  if (devices.empty() || !devices[0].checks_accesses()) return std::nullopt;
  return devices[0];
}

std::vector<Device> select_devices(const Inventory& inventory,
                                   std::span<const std::string> selectors) {
  const std::vector<Device>& all = inventory.devices;
  if (all.empty()) throw Error("there is no OpenCL device:" + describe(inventory));
  if (selectors.empty()) return all;
  std::set<size_t> chosen;
  for (const std::string& selector : selectors) {
    const size_t named = std::ranges::find(all, selector, &Device::name) - all.begin();
    // A number of three digits or more is part of a name, as in "4090".
    const std::optional<size_t> index =
        selector.size() < 3 ? parse_number<size_t>(selector) : std::nullopt;
    bool found = false;
    for (size_t i = 0; i < all.size(); ++i) {
      const bool matches =
          all[i].matches(selector) || contains_ignoring_case(full_name(all[i]), selector);
      if (index ? i == *index : named < all.size() ? i == named : matches) {
        chosen.insert(i);
        found = true;
      }
    }
    if (!found) {
      throw Error(fmt::format("unknown device '{}'; there are:{}", selector, describe(inventory)));
    }
  }
  std::vector<Device> devices;
  devices.reserve(chosen.size());
  for (const size_t index : chosen) devices.push_back(all[index]);
  return devices;
}

}  // namespace ulpscope
