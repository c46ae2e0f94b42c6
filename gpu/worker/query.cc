#include "ulpscope/gpu/worker/query.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <map>

namespace ulpscope {
namespace {

// Drivers differ in whether a string's length counts its terminator, and how often.
std::string text(const std::string& padded) { return padded.substr(0, padded.find('\0')); }

std::string why_no_platform() {
  const char* const library = std::getenv("OCL_ICD_VENDORS");
  if (library != nullptr && dlopen(library, RTLD_LAZY) == nullptr) return dlerror();
  return "the driver has no platform";
}

// Where the driver that this worker was told to load was found. Empty if it was not loaded, as
// when libOpenCL is a vendor's own and knows no ICDs.
std::string loaded_library() {
  const char* const library = std::getenv("OCL_ICD_VENDORS");
  void* const handle = library != nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  link_map* loaded = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0) return "";
  std::error_code ignored;
  return std::filesystem::canonical(loaded->l_name, ignored).string();
}

Device::Floats floats_of(cl_device_fp_config config) {
  return {(config & CL_FP_DENORM) != 0, (config & CL_FP_INF_NAN) != 0,
          (config & CL_FP_ROUND_TO_NEAREST) != 0};
}

// Older ROCm has cl_khr_fp16, and reports no rounding mode for it. Its halves are the usual kind.
Device::Floats half_floats(const cl::Device& device) {
  cl_device_fp_config config = 0;
  clGetDeviceInfo(device(), CL_DEVICE_HALF_FP_CONFIG, sizeof config, &config, nullptr);
  return floats_of(config != 0 ? config : CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);
}

// OpenCL C 3.0's optional features, each after a space.
std::string features(const cl::Device& device) {
  constexpr cl_device_info kFeatures = 0x106F;  // CL_DEVICE_OPENCL_C_FEATURES
  struct Feature {
    cl_uint version;
    char name[64];
  };
  size_t bytes = 0;
  if (clGetDeviceInfo(device(), kFeatures, 0, nullptr, &bytes) != CL_SUCCESS) return "";
  std::vector<Feature> all(bytes / sizeof(Feature));
  clGetDeviceInfo(device(), kFeatures, all.size() * sizeof(Feature), all.data(), nullptr);
  std::string names;
  for (const Feature& feature : all) names += ' ' + text({feature.name, sizeof feature.name});
  return names;
}

AddressSpace address_space(cl_kernel_arg_address_qualifier qualifier) {
  if (qualifier == CL_KERNEL_ARG_ADDRESS_GLOBAL) return AddressSpace::global;
  if (qualifier == CL_KERNEL_ARG_ADDRESS_CONSTANT) return AddressSpace::constant;
  return qualifier == CL_KERNEL_ARG_ADDRESS_LOCAL ? AddressSpace::local : AddressSpace::value;
}

}  // namespace

std::vector<cl::Device> all_devices(std::string& note) {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) {
    note = why_no_platform();
    return {};
  }
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (devices.empty()) {
      note =
          fmt::format("the platform {} has no devices", text(platform.getInfo<CL_PLATFORM_NAME>()));
    }
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

Device describe(const cl::Device& device, size_t number) {
  Device result;
  result.name = text(device.getInfo<CL_DEVICE_NAME>());
  result.platform =
      text(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>());
  result.version = text(device.getInfo<CL_DEVICE_VERSION>());
  result.driver_version = text(device.getInfo<CL_DRIVER_VERSION>());
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  result.kind = (type & CL_DEVICE_TYPE_CPU) != 0   ? "cpu"
                : (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu"
                                                   : "other";
  result.extensions = text(device.getInfo<CL_DEVICE_EXTENSIONS>());
  if (result.version >= "OpenCL 3") result.extensions += features(device);
  result.library = loaded_library();
  result.number = number;
  result.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  result.global_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  result.max_allocation = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  result.local_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  result.constant_bytes = device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>();
  result.alignment = device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
  result.max_group_size = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
  result.max_group_sizes = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE) {
    result.max_image_width = device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>();
    result.max_image_height = device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>();
    device.getInfo(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, &result.max_image1d_width);
  }
  const cl_device_fp_config single = device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
  result.f32 = floats_of(single);
  if (result.has_extension("cl_khr_fp16")) result.f16 = half_floats(device);
  result.has_fma = (single & CL_FP_FMA) != 0;
  result.is_embedded = text(device.getInfo<CL_DEVICE_PROFILE>()) == "EMBEDDED_PROFILE";
  cl_bool unified = CL_FALSE;  // Deprecated since OpenCL 2.0, and so may be refused.
  clGetDeviceInfo(device(), CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, nullptr);
  result.shares_host_memory = unified == CL_TRUE || result.kind == "cpu";
  if (result.has_extension("cl_nv_device_attribute_query")) {
    result.compute_capability = 10 * device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                                device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
  }
  return result;
}

Signature describe(const cl::Kernel& kernel, const cl::Device& device) {
  Signature signature{std::vector<Parameter>(kernel.getInfo<CL_KERNEL_NUM_ARGS>()),
                      kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device),
                      kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device),
                      kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device)};
  try {
    for (cl_uint i = 0; i < signature.parameters.size(); ++i) {
      signature.parameters[i] = {
          text(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(i)),
          text(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i)),
          address_space(kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i))};
    }
  } catch (const cl::Error& error) {
    if (error.err() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) throw;
  }
  return signature;
}

std::string describe(const cl::Error& error) {
#define ULPSCOPE_CODE(name) \
  { name, #name }
  static const std::map<cl_int, std::string_view> kNames = {
      ULPSCOPE_CODE(CL_DEVICE_NOT_FOUND),
      ULPSCOPE_CODE(CL_DEVICE_NOT_AVAILABLE),
      ULPSCOPE_CODE(CL_COMPILER_NOT_AVAILABLE),
      ULPSCOPE_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE),
      ULPSCOPE_CODE(CL_OUT_OF_RESOURCES),
      ULPSCOPE_CODE(CL_OUT_OF_HOST_MEMORY),
      ULPSCOPE_CODE(CL_IMAGE_FORMAT_NOT_SUPPORTED),
      ULPSCOPE_CODE(CL_BUILD_PROGRAM_FAILURE),
      ULPSCOPE_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
      ULPSCOPE_CODE(CL_INVALID_VALUE),
      ULPSCOPE_CODE(CL_INVALID_COMMAND_QUEUE),
      ULPSCOPE_CODE(CL_INVALID_MEM_OBJECT),
      ULPSCOPE_CODE(CL_INVALID_IMAGE_SIZE),
      ULPSCOPE_CODE(CL_INVALID_BUILD_OPTIONS),
      ULPSCOPE_CODE(CL_INVALID_ARG_VALUE),
      ULPSCOPE_CODE(CL_INVALID_ARG_SIZE),
      ULPSCOPE_CODE(CL_INVALID_KERNEL_ARGS),
      ULPSCOPE_CODE(CL_INVALID_WORK_GROUP_SIZE),
      ULPSCOPE_CODE(CL_INVALID_WORK_ITEM_SIZE),
      ULPSCOPE_CODE(CL_INVALID_OPERATION),
      ULPSCOPE_CODE(CL_INVALID_BUFFER_SIZE),
      ULPSCOPE_CODE(CL_INVALID_GLOBAL_WORK_SIZE)};
#undef ULPSCOPE_CODE
  const auto found = kNames.find(error.err());
  if (found == kNames.end()) return fmt::format("{} returned {}", error.what(), error.err());
  return fmt::format("{} returned {}", error.what(), found->second);
}

}  // namespace ulpscope
