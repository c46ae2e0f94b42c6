// An OpenCL driver that is PoCL with a fault on demand. The environment says which:
//   FAULT=PHASE:KIND  PHASE is list, open, build, run or teardown.
//                     KIND is crash, hang, exit, print, resources or corrupt.
//   FAULT_ONCE=FILE   The fault happens only while FILE does not exist, and creates it.
//   FAULT_NAME=TEXT   The device's name.
//   FAULT_DRIVER=TEXT The driver's version.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

cl_icd_dispatch real;

// Returns whether the call should report that it is out of resources.
bool strike(const std::string& phase) {
  const char* const fault = std::getenv("FAULT");
  if (fault == nullptr || !std::string(fault).starts_with(phase + ':')) return false;
  const char* const once = std::getenv("FAULT_ONCE");
  if (once != nullptr && open(once, O_CREAT | O_EXCL, 0600) < 0) return false;
  const std::string kind = fault + phase.size() + 1;
  std::fprintf(kind == "print" ? stdout : stderr, "faulty driver: %s \xFF\x1B[31m\n", fault);
  if (kind == "crash") std::signal(SIGSEGV, SIG_DFL), std::raise(SIGSEGV);
  if (kind == "exit") _exit(phase == "teardown" ? 3 : 0);
  if (kind == "corrupt" && write(3, "\x06\0\0\0\xC1\xC1", 6) < 0) std::abort();
  while (kind == "hang") pause();
  return kind == "resources";
}

cl_int device_info(cl_device_id device, cl_device_info key, size_t size, void* value,
                   size_t* length) {
  const char* text = key == CL_DRIVER_VERSION ? std::getenv("FAULT_DRIVER") : nullptr;
  if (key == CL_DEVICE_NAME) {
    text = std::getenv("FAULT_NAME") != nullptr ? std::getenv("FAULT_NAME") : "faulty";
  }
  if (text == nullptr) return real.clGetDeviceInfo(device, key, size, value, length);
  if (length != nullptr) *length = std::strlen(text) + 1;
  if (value != nullptr) std::snprintf(static_cast<char*>(value), size, "%s", text);
  return CL_SUCCESS;
}

void inject(cl_icd_dispatch& table) {
  real = table;
  const size_t offset = reinterpret_cast<uintptr_t>(&table) % getpagesize();
  mprotect(reinterpret_cast<char*>(&table) - offset, offset + sizeof table, PROT_READ | PROT_WRITE);
  table.clGetDeviceInfo = device_info;
  table.clCreateCommandQueue = [](cl_context context, cl_device_id device,
                                  cl_command_queue_properties properties, cl_int* error) {
    if (!strike("open")) return real.clCreateCommandQueue(context, device, properties, error);
    *error = CL_OUT_OF_RESOURCES;
    return cl_command_queue{};
  };
  table.clBuildProgram = [](auto... arguments) -> cl_int {
    return strike("build") ? CL_OUT_OF_RESOURCES : real.clBuildProgram(arguments...);
  };
  table.clEnqueueNDRangeKernel = [](auto... arguments) -> cl_int {
    return strike("run") ? CL_OUT_OF_RESOURCES : real.clEnqueueNDRangeKernel(arguments...);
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
  if (strike("list")) return CL_OUT_OF_RESOURCES;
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
