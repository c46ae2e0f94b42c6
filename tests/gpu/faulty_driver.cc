// An OpenCL driver that is PoCL with a fault on demand. The environment says which:
//   FAULT=PHASE:KIND  PHASE is list, open, build, allocate, run or teardown.
//                     KIND is crash, kill, hang, exit, print, corrupt, resources or memory.
//   FAULT_ONCE=FILE   The fault happens only while FILE does not exist, and creates it.
//   FAULT_NAME=TEXT   The device's name.
//   FAULT_DRIVER=TEXT The driver's version.
//   FAULT_LOG=TEXT    The log of a build, which then fails.
//   FAULT_FACTS=KEY=VALUE,...  Other drivers' answers about the device or a kernel. KEY is OpenCL's
//                     number for the question, and VALUE a number or a text.
// Preloaded, it is also a vendor's libOpenCL, which knows no ICDs.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>

namespace {

cl_icd_dispatch real;

// Returns the error that the call should report, or zero.
cl_int strike(const std::string& phase) {
  const char* const fault = std::getenv("FAULT");
  if (fault == nullptr || !std::string(fault).starts_with(phase + ':')) return 0;
  const char* const once = std::getenv("FAULT_ONCE");
  if (once != nullptr && open(once, O_CREAT | O_EXCL, 0600) < 0) return 0;
  const std::string kind = fault + phase.size() + 1;
  std::fprintf(kind == "print" ? stdout : stderr, "faulty driver: %s \xFF\x1B[31m\n", fault);
  if (kind == "crash") std::signal(SIGSEGV, SIG_DFL), std::raise(SIGSEGV);
  if (kind == "kill") std::raise(SIGKILL);
  if (kind == "exit") _exit(phase == "teardown" ? 3 : 0);
  if (kind == "corrupt" && write(3, "\x06\0\0\0\xC1\xC1", 6) < 0) std::abort();
  while (kind == "hang") pause();
  if (kind == "memory") return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return kind == "resources" ? CL_OUT_OF_RESOURCES : 0;
}

cl_int answer(const std::string& text, size_t size, void* value, size_t* length) {
  if (std::isdigit(text[0]) != 0 && text.find('.') == std::string::npos) {
    const uint64_t number = std::stoull(text);
    std::memcpy(value, &number, std::min(size, sizeof number));
    return CL_SUCCESS;
  }
  if (length != nullptr) *length = text.size() + 1;
  if (value != nullptr) std::snprintf(static_cast<char*>(value), size, "%s", text.c_str());
  return CL_SUCCESS;
}

// Empty where PoCL should answer.
std::string fact(cl_uint key) {
  std::istringstream facts(std::getenv("FAULT_FACTS") != nullptr ? std::getenv("FAULT_FACTS") : "");
  for (std::string entry; std::getline(facts, entry, ',');) {
    if (std::stoul(entry) == key) return entry.substr(entry.find('=') + 1);
  }
  const char* const text = key == CL_DRIVER_VERSION      ? std::getenv("FAULT_DRIVER")
                           : key == CL_DEVICE_NAME       ? std::getenv("FAULT_NAME")
                           : key == CL_PROGRAM_BUILD_LOG ? std::getenv("FAULT_LOG")
                                                         : nullptr;
  return text != nullptr ? text : key == CL_DEVICE_NAME ? "faulty" : "";
}

template <auto kFunction, class... Objects>
cl_int info(cl_uint key, size_t size, void* value, size_t* length, Objects... objects) {
  const std::string text = fact(key);
  return text.empty() ? (real.*kFunction)(objects..., key, size, value, length)
                      : answer(text, size, value, length);
}

void inject(cl_icd_dispatch& table) {
  real = table;
  const size_t offset = reinterpret_cast<uintptr_t>(&table) % getpagesize();
  mprotect(reinterpret_cast<char*>(&table) - offset, offset + sizeof table, PROT_READ | PROT_WRITE);
  table.clGetDeviceInfo = [](cl_device_id device, auto... rest) {
    return info<&cl_icd_dispatch::clGetDeviceInfo>(rest..., device);
  };
  table.clGetKernelWorkGroupInfo = [](cl_kernel kernel, cl_device_id device, auto... rest) {
    return info<&cl_icd_dispatch::clGetKernelWorkGroupInfo>(rest..., kernel, device);
  };
  table.clGetProgramBuildInfo = [](cl_program program, cl_device_id device, auto... rest) {
    return info<&cl_icd_dispatch::clGetProgramBuildInfo>(rest..., program, device);
  };
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host,
                            cl_int* error) {
    *error = strike("allocate");
    return *error != 0 ? cl_mem{} : real.clCreateBuffer(context, flags, size, host, error);
  };
  table.clCreateCommandQueue = [](cl_context context, cl_device_id device,
                                  cl_command_queue_properties properties, cl_int* error) {
    *error = strike("open");
    return *error != 0 ? cl_command_queue{}
                       : real.clCreateCommandQueue(context, device, properties, error);
  };
  table.clBuildProgram = [](auto... arguments) -> cl_int {
    const cl_int error = std::getenv("FAULT_LOG") != nullptr ? CL_INVALID_BINARY : strike("build");
    return error != 0 ? error : real.clBuildProgram(arguments...);
  };
  table.clEnqueueNDRangeKernel = [](auto... arguments) -> cl_int {
    const cl_int error = strike("run");
    return error != 0 ? error : real.clEnqueueNDRangeKernel(arguments...);
  };
  table.clReleaseContext = [](cl_context context) {
    strike("teardown");
    return real.clReleaseContext(context);
  };
}

void* pocl_function(const char* name) {
  static void* const kLibrary = dlopen("libpocl.so.2", RTLD_NOW);
  using Lookup = void* (*)(const char*);
  return reinterpret_cast<Lookup>(dlsym(kLibrary, "clGetExtensionFunctionAddress"))(name);
}

cl_int platforms(cl_uint room, cl_platform_id* ids, cl_uint* count) {
  if (const cl_int error = strike("list")) return error;
  const cl_int error = reinterpret_cast<decltype(&platforms)>(
      pocl_function("clIcdGetPlatformIDsKHR"))(room, ids, count);
  // Every object of a driver starts with a pointer to its table of functions.
  if (ids != nullptr && real.clGetDeviceInfo == nullptr) {
    inject(**reinterpret_cast<cl_icd_dispatch**>(ids[0]));
  }
  return error;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void*>(platforms)
                                                          : pocl_function(name);
}

extern "C" cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* ids, cl_uint* count) {  // NOLINT
  return platforms(room, ids, count);
}
